package check

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/mat"
)

// Latitudes returns an error if a kernel has a globe, and a point of x is not on it. The
// kernel may be nil, or not suit x.
func Latitudes(k anatomy.Kernel, x *mat.Dense) error {
	const pole = 90
	for _, globe := range anatomy.Globes(k) {
		c := globe[0]
		rows, columns := x.Dims()
		for i := 0; i < rows && c < columns; i++ {
			if v := x.At(i, c); math.Abs(v) > pole {
				return fmt.Errorf("x[%d][%d] is %v, but a latitude is from -90 to 90: are the columns swapped? The globe takes latitude first, and then longitude", i, c, v)
			}
		}
	}
	return nil
}
