package docs_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/krige-go/krige/"

// packages are those that a block may use. A fragment need not import them.
var packages = []string{
	"bytes", "context", "embed", "encoding/json", "errors", "fmt", "io", "log", "math", "math/rand/v2", "os", "slices", "time",
	module + "mat", module + "chol", module + "kernel", module + "kernel/kerneltest", module + "gpr",
	module + "gpr/bayeslinear", module + "gpr/bayesopt", module + "gpr/classify", module + "gpr/functional",
	module + "gpr/latent", module + "gpr/multi", module + "gpr/nested", module + "gpr/robust",
}

// prelude declares the names that a fragment of statements may take for granted.
const prelude = `
var (
	ctx          context.Context
	err, failure error
	file         *os.File
	r            io.Reader
	w            io.Writer

	n, rows, cols                          int
	value, noiseVariance, priorVariance    float64
	labels                                 []int
	y, newY, sampleY, variances            []float64
	point, dst, times, inner, outer        []float64
	x, newX, sampleX, a, at, points, table *mat.Dense

	k                                kernel.Kernel
	m, model, innerModel, outerModel *gpr.Model
	other                            *gpr.Summary
	space                            []bayesopt.Dimension
	in, newInputs                    functional.Inputs
	tide, wind                       functional.Curves
	sensor                           chan struct{ X []float64; Y float64 }
	tideAt                           func([]float64) float64
	train                            func(rate float64, layers int, method string) (float64, error)
)

type Drift struct {
	kernel.Kernel
	Rate float64
}
`

func needGo(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the go command")
	}
	if err := exec.Command("go", "version").Run(); err != nil {
		t.Skip("the go command cannot run:", err)
	}
}

// compiled has the go command build the packages, and returns their importer.
func compiled(t *testing.T, fset *token.FileSet) types.Importer {
	t.Helper()
	needGo(t)
	list := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}}\t{{.Export}}\t{{.Dir}}"}, packages...)...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(out)), "\n") {
		fields := strings.Split(line, "\t")
		exports[fields[0]] = fields[1]
		// go test repeats a cached result unless something that the test read has changed.
		if _, err := os.ReadDir(fields[2]); err != nil {
			t.Fatal(err)
		}
	}
	return importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}

// faults type-checks a whole program, or a fragment of declarations or of
// statements. A fragment may leave names unused, and declare one again.
func faults(fset *token.FileSet, from types.Importer, path string, b block) (found []error) {
	code := fmt.Sprintf("\n//line %s:%d\n%s", filepath.ToSlash(path), b.line, b.code)
	header := "package fragment\nimport (\"" + strings.Join(packages, `"; "`) + "\")\n"
	_, err := parser.ParseFile(fset, "", code, parser.PackageClauseOnly)
	whole := err == nil
	if !whole {
		if _, err := parser.ParseFile(fset, "", header+code, 0); err != nil {
			code = prelude + "func _() error {" + code + "return nil }"
		}
		code = header + code
	}
	file, err := parser.ParseFile(fset, "", code, 0)
	if err != nil {
		return []error{err}
	}
	config := types.Config{Importer: from, GoVersion: "go1.23", Error: func(err error) {
		if whole || !err.(types.Error).Soft {
			found = append(found, err)
		}
	}}
	config.Check("fragment", fset, []*ast.File{file}, nil) // its errors go to config.Error
	return found
}

func TestGoBlocksTypeCheck(t *testing.T) {
	fset := token.NewFileSet()
	from := compiled(t, fset)
	checked := 0
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			checked++
			for _, err := range faults(fset, from, p.path, b) {
				t.Error(err)
			}
		}
	}
	if checked == 0 {
		t.Error("the manual has no Go blocks")
	}

	for _, wrong := range []string{
		"m, err := gpr.Fit(x, y)\n",
		"m := gpr.NoSuchName()\n",
		"p, err := m.PredictAt(x)\n",
		"p, err := m.PredictAt(\n",
		"func f() int { return kernel.RBF() }\n",
		"package main\nimport \"fmt\"\n",
	} {
		if faults(fset, from, "wrong.md", block{1, wrong}) == nil {
			t.Errorf("no fault found in %q", wrong)
		}
	}
}
