package panel_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/mat"
)

func normal(seed uint64, rows, cols int) *mat.Dense {
	random, m := rand.New(rand.NewPCG(seed, 0)), mat.New(rows, cols)
	for i := range rows * cols {
		m.Set(i/cols, i%cols, random.NormFloat64())
	}
	return m
}

func dot(u, v []float64) (sum float64) {
	for i := range u {
		sum += u[i] * v[i]
	}
	return sum
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-11) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestProductsMatchThePlainLoop(t *testing.T) {
	for _, size := range [][3]int{{1, 1, 1}, {7, 9, 8}, {25, 17, 192}, {50, 30, 201}} {
		rows, cols, inner := size[0], size[1], size[2]
		a, b, c := normal(1, rows, inner), normal(2, cols, inner), normal(3, rows, cols)
		got, plain := panel.Pack(c), panel.Pack(c)
		got.SubProduct(panel.Pack(a), panel.Pack(b), inner)
		short := min(inner, panel.Depth)
		plain.SubPlainProduct(panel.Pack(a), panel.Pack(mat.Transpose(nil, b.View(0, 0, cols, short))))
		for i := range rows {
			for j := range cols {
				near(t, "SubProduct", got.Row(i, cols)[j], c.At(i, j)-dot(a.Row(i), b.Row(j)))
				near(t, "SubPlainProduct", plain.Row(i, cols)[j], c.At(i, j)-dot(a.Row(i)[:short], b.Row(j)))
			}
		}
	}
}

func TestATriangleActsAsItsWholeMatrix(t *testing.T) {
	for _, n := range []int{1, 8, 49, 203} {
		a, padded := normal(4, n, 200), panel.Count(n)*panel.Width
		gram := panel.NewTriangle(n)
		if err := gram.SubGram(context.Background(), panel.Pack(a), 200, 3); err != nil {
			t.Fatal(err)
		}
		whole := panel.New(n, n)
		for p := range whole {
			gram.Unfold(whole[p][:n*panel.Width], p)
		}
		v, product := append(normal(5, 1, n).Row(0), make([]float64, padded-n)...), make([]float64, padded)
		gram.MulVec(product, v)
		for i := range n {
			row := whole.Row(i, n)
			for j := range n {
				near(t, "an element", row[j], -dot(a.Row(i), a.Row(j)))
			}
			near(t, "MulVec", product[i], dot(row, v))
		}
	}
}
