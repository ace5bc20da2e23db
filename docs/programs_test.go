package docs_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

// tasks are the pages that must open with a whole program.
var tasks = []string{"../README.md", "tables.md", "forecasting.md", "streams.md", "maps.md", "emulation.md", "bayesopt.md", "embedding.md"}

func (b block) isProgram() bool { return strings.HasPrefix(b.code, "package main\n") }

// output returns what a program says that it prints, in a comment like an Example's.
func (b block) output() string {
	_, comment, _ := strings.Cut(b.code, "// Output:")
	comment, _, _ = strings.Cut(comment, "\n}")
	return strings.TrimSpace(strings.ReplaceAll(comment, "\t// ", ""))
}

func TestEachTaskOpensWithAProgram(t *testing.T) {
	for _, path := range tasks {
		if blocks := readPage(t, path).blocks; len(blocks) == 0 || !blocks[0].isProgram() {
			t.Errorf("%s does not open with a whole program", path)
		}
	}
}

// Linking takes far longer than running, so each program becomes a package of one
// binary, whose argument chooses among them.
func TestProgramsPrintWhatTheySay(t *testing.T) {
	needGo(t)
	type program struct{ name, path, output string }
	var programs []program
	var imports, cases string
	files := map[string]string{}
	model := temperatures(t)
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if !b.isProgram() {
				continue
			}
			name := fmt.Sprint("program", len(programs))
			programs = append(programs, program{name, p.path, b.output()})
			files[name+"/main.go"] = strings.Replace(b.code, "main", name, 1) + "func Main() { main() }\n"
			files[name+"/model.krige"] = model
			imports += fmt.Sprintf("import %q\n", "programs/"+name)
			cases += fmt.Sprintf("case %q: %s.Main()\n", name, name)
		}
	}
	files["main.go"] = "package main\nimport \"os\"\n" + imports + "func main() { switch os.Args[1] {\n" + cases + "} }\n"

	binary := build(t, files)
	for _, p := range programs {
		run := exec.Command(binary, p.name)
		run.Dir = t.TempDir()
		out, err := run.CombinedOutput()
		if got := strings.TrimSpace(string(out)); err != nil || got != p.output {
			t.Errorf("%s: the program prints\n%s\nwith error %v, but its Output comment has\n%s", p.path, got, err, p.output)
		}
	}
}

// temperatures returns the file of the README's model, which embedding.md embeds.
func temperatures(t *testing.T) string {
	t.Helper()
	hours := []float64{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22}
	celsius := []float64{9.1, 8.2, 7.9, 9.0, 12.2, 15.8, 18.9, 20.1, 19.2, 16.3, 13.0, 10.8}
	model, err := gpr.Search(context.Background(), mat.Column(hours), celsius)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// build compiles some files as the module "programs", and returns the binary's path.
func build(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	files["go.mod"] = fmt.Sprintf("module programs\ngo 1.23\nrequire %s v0.0.0\nreplace %[1]s => %q\n", strings.TrimSuffix(module, "/"), root)
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	binary := filepath.Join(dir, "programs.exe")
	command := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary)
	command.Dir = dir
	command.Env = append(os.Environ(), "GOWORK=off", "GOPROXY=off")
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}
