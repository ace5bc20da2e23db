package kernel_test

import (
	"strings"
	"testing"

	"github.com/krige-go/krige/kernel"
)

func TestAKernelThatDoublesItselfIsRefused(t *testing.T) {
	k := kernel.RBF()
	for range 60 {
		k = kernel.Product(kernel.Sum(k, k), kernel.RBF())
	}
	if err := kernel.Validate(k, 1); err == nil || !strings.Contains(err.Error(), "more than 8192 kernels") {
		t.Errorf("error %v", err)
	}
}
