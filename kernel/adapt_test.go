package kernel_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// The ranges are 2, 14 and 0; the means are 1, 17 and 5.
var adaptData = mat.FromSlice(2, 3, []float64{0, 10, 5, 2, 24, 5})

func TestAdaptFillsInStructure(t *testing.T) {
	for text, want := range map[string]string{
		"rbf()":                        "_*rbf(_, _, _)",
		"rbf(2) + 3*matern32(1) + 4":   "_*rbf(2) + 3*matern32(1) + 4",
		"rbf(bounded(_, 1, 2))*2":      "rbf(bounded(_, 1, 2), bounded(_, 1, 2), bounded(_, 1, 2))*2",
		"periodic(1, period=fixed(7))": "_*periodic(1, period=fixed(7))",
		"(rbf(1) + rq(1))*rbf(2)":      "(_*rbf(1) + _*rq(1))*rbf(2)",
		"2*(rbf(1) + rq(1))":           "2*(rbf(1) + _*rq(1))",
		"(rbf(1) + 1)*(rq(1) + rq(2))": "(_*rbf(1) + 1)*(rq(1) + _*rq(2))",
		"columns(2*linear(), 1)":       "columns(2*linear(center=17), 1)",
		"linear(center=0)":             "_*linear(_, _, _, center=0)",
		"columns(rbf() + rq(), 0)":     "columns(_*rbf() + _*rq(), 0)",
		"columns(globe(rbf()), 0, 1)":  "_*columns(globe(rbf()), 0, 1)",
		"warp(rbf(1))":                 "_*warp(rbf(1), _, _, _, low=[-2, -4, 5], high=[4, 38, 5])",
		"plain()":                      "_*plain()",
	} {
		k, _ := kernel.Adapt(parse(t, text), adaptData)
		again, _ := kernel.Adapt(k, adaptData)
		if fmt.Sprint(k) != want || fmt.Sprint(again) != want {
			t.Errorf("%s became %v, then %v; want %s", text, k, again, want)
		}
	}
}

func TestRolesGiveKindsColumnsAndScales(t *testing.T) {
	all := []int{0, 1, 2}
	role := func(kind anatomy.Kind, scale float64, columns ...int) anatomy.Role {
		return anatomy.Role{Kind: kind, Columns: columns, Scale: scale}
	}
	variance := role(anatomy.Variance, 1, all...)
	for text, want := range map[string][]anatomy.Role{
		"rbf()":                  {variance, role(anatomy.Length, 2, 0), role(anatomy.Length, 14, 1), role(anatomy.Length, 1, 2)},
		"rq(3)":                  {variance, role(anatomy.Length, 10, all...), role(anatomy.Shape, 1, all...)},
		"columns(periodic(), 1)": {variance, role(anatomy.Shape, 1, 1), role(anatomy.Period, 14, 1)},
		"columns(linear(), 1)":   {role(anatomy.Variance, 1.0/49, all...)},
		"fixed(4)*2*cauchy(3)":   {role(anatomy.Shape, 1, all...), role(anatomy.Variance, 0.25, all...), role(anatomy.Shape, 3, all...)},
		"columns(warp(2), 1, 0)": {role(anatomy.Variance, 1, 0, 1), role(anatomy.Warp, 1, 1), role(anatomy.Warp, 1, 0)},

		"(1 + 2)*columns(linear(), 1)": {role(anatomy.Variance, 1.0/49, all...), role(anatomy.Variance, 1.0/49, all...)},
	} {
		_, got := kernel.Adapt(parse(t, text), adaptData)
		if !slices.EqualFunc(got, want, func(a, b anatomy.Role) bool {
			return a.Kind == b.Kind && slices.Equal(a.Columns, b.Columns) && math.Abs(a.Scale/b.Scale-1) < 1e-14
		}) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestNaturalKernelDoesNotDependOnUnits(t *testing.T) {
	x, rescaled := points(1, 12, 2), mat.New(12, 2)
	for i := range 12 {
		copy(rescaled.Row(i), []float64{1e6*x.At(i, 0) + 3e7, 1e-5 * x.At(i, 1)})
	}
	natural := func(text string, x *mat.Dense) *mat.Dense {
		k, roles := kernel.Adapt(parse(t, text), x)
		values := make([]float64, len(roles))
		for i, p := range kernel.Params(k) {
			values[i] = cmp.Or(p.Value, roles[i].Scale)
		}
		return kernel.Matrix(nil, k.(kernel.Tunable).WithParams(values), x, x)
	}
	for _, text := range []string{
		"matern52() + linear()", "periodic()*rq() + spectral()", "polynomial(degree=3) + relu() + erf()",
		"warp(rbf(), 3, 0.2)", "(rbf() + columns(linear(), 0))*columns(linear(), 1)", "_*(rbf() + columns(linear(), 0))",
		"_*(columns(linear(), 0) + rbf())", "_*(columns(linear(), 0) + columns(linear(), 1))",
	} {
		nearMatrix(t, text, natural(text, rescaled), natural(text, x), 1e-10)
	}
}

func TestEveryKernelHasARoleForEachParameter(t *testing.T) {
	for _, x := range []*mat.Dense{points(1, 5, 2), points(1, 1, 2), mat.New(0, 2)} {
		for _, text := range slices.Concat(anyWidth, twoColumns, withUsers) {
			k, roles := kernel.Adapt(parse(t, text), x)
			if err := kernel.Validate(k, 2); err != nil || len(roles) != len(kernel.Params(k)) ||
				slices.ContainsFunc(roles, func(r anatomy.Role) bool { return !(r.Scale > 0) || len(r.Columns) == 0 }) {
				t.Errorf("%s became %v with roles %v: %v", text, k, roles, err)
			}
		}
	}
}
