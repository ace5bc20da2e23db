package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/krige-go/krige/gpr/latent"
	"github.com/krige-go/krige/mat"
)

func init() { suites["latent"] = embedding }

// embedding scores two-dimensional maps of the oil flow data. It has no peer.
func embedding() {
	if *tableFolder == "" {
		fmt.Fprintln(os.Stderr, "peers: latent needs -data")
		return
	}
	t := newTable("The oil flow data in two dimensions", "Case", "Nearest-neighbour errors", "Evaluations", "Seconds")
	rows, regimes := labelledRows("oil", func(int) bool { return true })
	n, cols := rows.Dims()
	for _, fitted := range []int{n, n / 2} {
		name := fmt.Sprintf("latent fitted=%d placed=%d", fitted, n-fitted)
		if !wanted(name) {
			continue
		}
		start, points := time.Now(), mat.New(n, 2)
		model := must(latent.Fit(context.Background(), rows.View(0, 0, fitted, cols), 2))
		mat.Copy(points.View(0, 0, fitted, 2), model.Points())
		if fitted < n {
			mat.Copy(points.View(fitted, 0, n-fitted, 2), must(model.Place(context.Background(), rows.View(fitted, 0, n-fitted, cols))))
		}
		seconds, errors := time.Since(start).Seconds(), 0
		for i := range n { // against the other fitted rows
			nearest, least := 0, math.Inf(1)
			for j := range fitted {
				if d := math.Hypot(points.At(i, 0)-points.At(j, 0), points.At(i, 1)-points.At(j, 1)); j != i && d < least {
					nearest, least = j, d
				}
			}
			if regimes[nearest] != regimes[i] {
				errors++
			}
		}
		t.row(name, fmt.Sprint(errors), fmt.Sprint(model.Report().Evaluations), digits(seconds))
	}
}
