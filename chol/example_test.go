package chol_test

import (
	"fmt"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

func Example() {
	f, err := chol.Factorize(mat.FromSlice(2, 2, []float64{4, 2, 2, 10}))
	if err != nil {
		panic(err)
	}
	fmt.Println(f.L())
	fmt.Printf("%.4g %.4f\n", f.SolveVec(nil, []float64{8, 22}), f.LogDet())

	fmt.Println(f.Refactorize(mat.FromSlice(2, 2, []float64{1, 2, 2, 1})))
	// Output:
	// [2 0]
	// [1 3]
	// [1 2] 3.5835
	// chol: pivot 1 is -3: the matrix is not positive definite
}
