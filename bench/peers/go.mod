module github.com/krige-go/krige/bench/peers

go 1.24.0

require (
	github.com/krige-go/krige v0.0.0
	gonum.org/v1/gonum v0.17.0
)

replace github.com/krige-go/krige => ../..
