package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/multi"
)

// severalKind is what the file of a model with several targets calls itself.
const severalKind = "multi.Load"

// checkSeveral refuses the flags of fit that need a single target.
func (l lesson) checkSeveral(parts string) error {
	switch {
	case l.search != nil && *l.search:
		return usageError{errors.New("-search needs a single target: several share one kernel, which -kernel can give")}
	case l.likelihood != nil:
		return usageError{errors.New("-likelihood needs a single target: several each have Gaussian noise")}
	case parts != "":
		return errPartsOfSeveral
	}
	return nil
}

// learnSeveral learns the targets together, so that each informs the others.
func (l lesson) learnSeveral(ctx context.Context, data *table.Data, about metadata, opts []gpr.Option) (*model, error) {
	text, err := json.Marshal(about)
	if err != nil {
		return nil, err
	}
	m, err := multi.Fit(ctx, data.X, data.Y, l.withKernel(opts)...)
	if err != nil {
		return nil, l.advise(err)
	}
	return &model{process: m.WithMetadata(text), metadata: about}, nil
}

// holdsSeveral reports whether a whole file is that of a model with several targets.
func holdsSeveral(file []byte) bool {
	_, err := format.Read(bytes.NewReader(file), severalKind, int64(len(file)))
	return err == nil
}

func loadSeveral(in io.Reader, opts []gpr.Option) (*model, error) {
	m, err := multi.Load(in, opts...)
	if err != nil {
		return nil, err
	}
	_, width, targets := m.Dims()
	return &model{process: m, metadata: parseMetadata(m.Metadata(), width, targets)}, nil
}

// describeCorrelations gives those of the targets: all of a few, and else each one's strongest.
func (m *model) describeCorrelations() string {
	const mostColumns = 10 // fit a terminal's line
	several, ok := m.process.(*multi.Model)
	if !ok {
		return ""
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	names, correlations := m.Targets(), several.Correlation()
	isFew := len(names) <= mostColumns
	if isFew {
		for _, name := range names {
			fmt.Fprintf(w, "\t%q", name)
		}
		fmt.Fprint(w, "\t\n")
	}
	for i, name := range names {
		fmt.Fprintf(w, "%q\t", name)
		row := correlations.Row(i)
		if isFew {
			for _, r := range row {
				fmt.Fprintf(w, "%.2f\t", r)
			}
		} else {
			j := strongestOther(row, i)
			fmt.Fprintf(w, "is strongest with\t%q\t%.2f\t", names[j], row[j])
		}
		fmt.Fprintln(w)
	}
	w.Flush() // a Builder cannot fail
	return "The targets' correlations\n" + text.String() + "\n"
}

// strongestOther returns the index of the correlation that is furthest from 0, but for a target's own.
func strongestOther(correlations []float64, own int) int {
	best := (own + 1) % len(correlations)
	for j, r := range correlations {
		if j != own && math.Abs(r) > math.Abs(correlations[best]) {
			best = j
		}
	}
	return best
}
