package main

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"strings"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

//go:embed co2.csv
var maunaLoa string

const demoKernel = "2500*rbf(50) + 4*rbf(100)*periodic(1, period=fixed(1)) + 0.25*rq(1, alpha=1) + 0.01*rbf(0.1)"

func demo(ctx context.Context) error {
	var x, y []float64
	n := 0
	for _, line := range strings.Split(strings.TrimSpace(maunaLoa), "\n")[3:] {
		var year, month, ppm float64
		if _, err := fmt.Sscanf(line, "%f-%f,%f", &year, &month, &ppm); err != nil {
			return err
		}
		if x, y = append(x, year+(month-1)/12), append(y, ppm); year < 1992 {
			n++
		}
	}
	k, err := kernel.Parse(demoKernel)
	if err != nil {
		return err
	}
	m, err := gpr.Fit(ctx, mat.Column(x[:n]), y[:n], gpr.WithKernel(k))
	if err != nil {
		return err
	}
	forecast, err := m.Predict(mat.Column(x[n:]))
	if err != nil {
		return err
	}
	var squares, inside float64
	for i, p := range forecast {
		squares += (p.Mean - y[n+i]) * (p.Mean - y[n+i])
		if low, high := p.Interval(0.95); low <= y[n+i] && y[n+i] <= high {
			inside++
		}
	}
	count := float64(len(forecast))
	fmt.Printf("kernel: %v\nRMSE %.2f ppm, %.0f%% inside the 95%% band\n", m.Kernel(), math.Sqrt(squares/count), 100*inside/count)
	return nil
}
