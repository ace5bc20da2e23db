package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/fill"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// batch is the most rows in memory at a time.
const batch = 2048

// A sink writes a batch of rows, given the text of each one's inputs and answers.
type sink interface {
	write(inputs, answers [][]string) error
}

// A queue holds rows until it can predict many together, and hands them to a sink.
// Whatever it writes before an error is whole rows.
type queue struct {
	model      *model
	targets    []int
	statistics []statistic // of each target
	out        sink
	onScreen   bool // the rows go where the progress would

	x    []float64
	text [][]string

	written, withGaps int
	err               error // of the first flush that failed
}

// answerNames returns a name for each answer, with its target's if the model has several.
func (q *queue) answerNames() (names []string) {
	for _, target := range q.targets {
		prefix := ""
		if q.model.single == nil {
			prefix = q.model.Targets()[target] + "_"
		}
		for _, s := range q.statistics {
			names = append(names, prefix+s.name)
		}
	}
	return names
}

// writeAll predicts and writes every row.
func (q *queue) writeAll(out sink, rows table.Source) error {
	q.out = out
	status.set("")
	x := make([]float64, q.model.Width())
	for q.err == nil {
		text, err := rows(x)
		if err == io.EOF {
			break
		} else if err != nil {
			return cmp.Or(q.err, err)
		}
		q.x = append(q.x, x...)
		q.text = append(q.text, text)
		if fill.IsNeeded(x) {
			q.withGaps++
		}
		if len(q.text) == batch {
			q.flush()
		}
	}
	q.flush()
	if q.err == nil && q.written == 0 {
		return q.out.write(nil, nil)
	}
	if q.err == nil && q.withGaps > 0 {
		note(fmt.Sprintf("%d of %d rows have a missing input, which their intervals allow for", q.withGaps, q.written))
	}
	return q.err
}

// flush answers the rows that are waiting.
func (q *queue) flush() {
	if q.err != nil || len(q.text) == 0 {
		return
	}
	answers, err := q.answers()
	if err != nil {
		q.err = fmt.Errorf("in rows %d to %d: %w", q.written+1, q.written+len(q.text), inFlags(err))
		return
	}
	q.err = q.out.write(q.text, answers)
	q.written += len(q.text)
	q.x, q.text = q.x[:0], q.text[:0]
	if !q.onScreen {
		status.set(fmt.Sprintf("predicting: %d rows", q.written))
	}
}

// answers returns those of each row that is waiting.
func (q *queue) answers() ([][]string, error) {
	answers := make([][]string, len(q.text))
	for i := range answers {
		answers[i] = make([]string, 0, len(q.targets)*len(q.statistics))
	}
	for _, target := range q.targets {
		predictions, err := q.model.predictRows(q.x, target)
		if err != nil {
			return nil, err
		}
		for i, p := range predictions {
			for _, s := range q.statistics {
				answers[i] = append(answers[i], s.format(p))
			}
		}
	}
	return answers, nil
}

// A flushingReader empties a queue before each read, which may be a long wait.
type flushingReader struct {
	in    io.Reader
	queue *queue
}

func (r flushingReader) Read(p []byte) (int, error) {
	r.queue.flush()
	if r.queue.err != nil {
		return 0, r.queue.err
	}
	return r.in.Read(p)
}
