package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/krige-go/krige/mat"
)

// A peer is a Python function, "module.function", and the environment that runs it.
type peer struct{ name, env, function string }

// A job is a peer's input. It arrives as a Job of job.py.
type job struct {
	Arrays  map[string]array   `json:"arrays,omitempty"`
	Numbers map[string]float64 `json:"numbers,omitempty"`
	Text    map[string]string  `json:"text,omitempty"`
}

// An array is a file of row-major little-endian float64.
type array struct {
	Path string `json:"path"`
	Cols int    `json:"cols"`
}

// A result is a peer's answer, flattened, and the time of one call.
type result struct {
	seconds float64
	answer  []float64
}

type worker struct {
	process   *exec.Cmd
	requests  io.WriteCloser
	replies   *json.Decoder
	libraries string // their versions, and the kernel that OpenBLAS chose
}

var (
	workers = map[string]*worker{} // by environment
	scratch string                 // the folder of the arrays
)

func scratchFile(name string) string {
	if scratch == "" {
		scratch = must(os.MkdirTemp("", "peers"))
	}
	return filepath.Join(scratch, name)
}

// withArrays returns a job of the named matrices. Their files last until the
// next job that uses the same names.
func withArrays(matrices map[string]*mat.Dense) job {
	j := job{Arrays: map[string]array{}}
	for name, m := range matrices {
		rows, cols := m.Dims()
		file := must(os.Create(scratchFile(name + ".f64")))
		for i := range rows {
			check(binary.Write(file, binary.LittleEndian, m.Row(i)))
		}
		check(file.Close())
		j.Arrays[name] = array{file.Name(), cols}
	}
	return j
}

// workerFor returns an environment's Python process, which it starts on first use.
func workerFor(env string) *worker {
	if w := workers[env]; w != nil {
		return w
	}
	if *envs == "" {
		check(errors.New("give -envs the folder that install.sh filled"))
	}
	process := exec.Command(filepath.Join(*envs, env, "bin", "python"), "-B", "worker.py")
	process.Stderr = os.Stderr
	// Inherited settings could hold a peer to fewer threads or an older instruction set.
	process.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		prefix, _, _ := strings.Cut(setting, "_")
		return prefix == "OPENBLAS" || prefix == "MKL" || prefix == "OMP"
	})
	// Otherwise the C library gives large arrays back to the system, and each call faults them in again.
	process.Env = append(process.Env, "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=4000000000")
	if *backend == "avx2" {
		process.Env = append(process.Env, "OPENBLAS_CORETYPE=Haswell")
	}
	w := &worker{process: process, requests: must(process.StdinPipe()), replies: json.NewDecoder(must(process.StdoutPipe()))}
	check(process.Start())
	workers[env] = w
	check(w.replies.Decode(&w.libraries))
	return w
}

func stopWorkers() {
	for _, w := range workers {
		w.requests.Close()
		w.process.Wait() // a worker that failed has printed why
	}
	os.RemoveAll(scratch)
}

// race returns the peer's best time over all its ways to do j, on one thread and on all.
func (p peer) race(j job) result { return p.call(j, budget.Seconds()) }

// once runs the peer's first way to do j a single time, on all threads.
func (p peer) once(j job) result { return p.call(j, 0) }

func (p peer) call(j job, budget float64) result {
	w := workerFor(p.env)
	request := struct {
		job
		Function string  `json:"function"`
		Budget   float64 `json:"budget"`
		Answer   string  `json:"answer"`
	}{j, p.function, budget, scratchFile("answer")}
	check(json.NewEncoder(w.requests).Encode(request))
	var r result
	if err := w.replies.Decode(&r.seconds); err != nil {
		check(fmt.Errorf("%s in the %s environment: %w", p.function, p.env, err))
	}
	r.answer = readAnswer()
	return r
}

// readAnswer returns the numbers that the last peer wrote.
func readAnswer() []float64 {
	raw := must(os.ReadFile(scratchFile("answer")))
	answer := make([]float64, len(raw)/8)
	must(binary.Decode(raw, binary.LittleEndian, answer))
	return answer
}

// against races the peer, checks its answer against ours, and returns its seconds.
func (p peer) against(what string, ours []float64, j job) float64 {
	r := p.race(j)
	agree(what+" in "+p.name, ours, r.answer)
	return r.seconds
}

// fastest races some peers, and returns the winner and its time. It checks their answers,
// unless ours is nil.
func fastest(peers []peer, what string, ours []float64, j job) (name string, seconds float64) {
	for _, p := range peers {
		r := p.race(j)
		if ours != nil {
			agree(what+" in "+p.name, ours, r.answer)
		}
		if name == "" || r.seconds < seconds {
			name, seconds = p.name, r.seconds
		}
	}
	return name, seconds
}
