package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/krige-go/krige/mat"
)

// samplers returns the settings of Optuna's samplers that suit the problem.
func (o objective) samplers() (gp, tpe []string) {
	gp = []string{"GP"}
	if o.noise == 0 && o.relativeNoise == 0 {
		gp = append(gp, "GP, deterministic")
	}
	return gp, []string{"TPE", "TPE, multivariate"}
}

// optuna runs one study, and checks that its function is the same as ours.
func (o objective) optuna(sampler string, seed int) study {
	answer := o.cachedAnswer(sampler, seed)
	s := study{seconds: answer[0]}
	d := len(o.inputs)
	for row := range slices.Chunk(answer[1:], d+o.goals()+o.constraints) {
		agree(o.name+" at Optuna's best point", o.f(row[:d]), row[d:])
		s.chosen = append(s.chosen, row[:d])
	}
	return s
}

func (o objective) cachedAnswer(sampler string, seed int) (answer []float64) {
	path := filepath.Join(*cacheFolder, fmt.Sprintf("Optuna %s-%s-%d-%d.json", sampler, o.name, o.calls, seed))
	if *cacheFolder != "" {
		if saved, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			check(json.Unmarshal(must(saved, err), &answer))
			return answer
		}
	}
	j := withArrays(map[string]*mat.Dense{"draws": mat.FromSlice(o.calls, 1, o.draws(seed))})
	j.Text = map[string]string{"function": o.name, "sampler": sampler, "inputs": string(must(json.Marshal(o.inputs)))}
	j.Numbers = map[string]float64{
		"seed":           float64(seed),
		"objectives":     float64(o.goals()),
		"constraints":    float64(o.constraints),
		"noise":          o.noise,
		"relative noise": o.relativeNoise,
	}
	answer = peer{"Optuna", "mkl", "optimise.minimise"}.once(j).answer
	if *cacheFolder != "" {
		check(os.MkdirAll(*cacheFolder, 0o777))
		check(os.WriteFile(path, must(json.Marshal(answer)), 0o666))
	}
	return answer
}
