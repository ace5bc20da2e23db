#!/bin/sh
# Draws the manual's pictures with the command. All the data is generated here,
# but for the CO2 record, which the command carries.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
krige=$work/krige
go build -o "$krige" ../gpr/cmd/krige

# table HEADER ROWS STATEMENTS prints a CSV file. Its random numbers are Park and
# Miller's, since each awk has a rand of its own.
table() {
	echo "$1"
	awk -v OFS=, "
		function uniform() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
		function normal(radius) { radius = sqrt(-2 * log(uniform())); return radius * cos(6.2831853 * uniform()) }
		BEGIN { seed = 123456; for (i = 0; i < $2; i++) { $3 } }"
}

"$krige" demo -plot demo.svg
"$krige" demo -data | "$krige" fit - -parts parts.svg

table load,payload,region,latency 150 '
	load = uniform(); payload = 500 * uniform()
	print load, payload, (i % 2 ? "north" : "south"), (20 + payload / 10) * exp(2 * load + 0.1 * normal())' |
	"$krige" fit - -plot table.svg

table x,y 200 'x = 10 * uniform(); print x, sin(x) + (0.05 + x / 20) * normal()' |
	"$krige" fit - -plot noise.svg

table x,y,zinc 150 '
	x = 3000 * uniform(); y = 2000 * uniform()
	print x, y, 300 * exp(sin((x - 1.5 * y) / 330 + sin(x / 900)) / 2 + cos((x + y) / 800) / 3 + 0.12 * normal())' |
	"$krige" fit - -plot map.svg
