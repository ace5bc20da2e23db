package neighbors

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

// A predictor answers for each point from the rows nearest to the centre of its cell. Points
// in one cell share a factor, and a point's cell depends on that point alone.
//
// The first cell that is tried is the point's leaf of a k-d tree of the rows. If its
// centre is too far away, cells of ever finer lattices are.
type predictor struct {
	problem solve.Problem // with its rows pooled
	sizes   sizes
	metric  *nearest.Metric
	tree    *nearest.Tree

	workspaces sync.Pool
}

const (
	// One in sureParts of a cell's rows are certain to be a point's very nearest.
	sureParts = 16
	// Far from all rows, a point may also be one part in farParts of that distance from the centre.
	farParts = 8
	// A centre is in a gap if its nearest row is over one part in gapParts as far as its farthest.
	gapParts = 3
)

// newPredictor returns one for p. It factorises nothing.
func (s Solver) newPredictor(ctx context.Context, p solve.Problem) (_ *predictor, err error) {
	r := &predictor{problem: p, sizes: s.sizesFor(&p), metric: nearest.NewMetric(p.Kernel, p.X)}
	if p.Rows() > r.sizes.near {
		if r.problem, err = pool(ctx, p, r.metric, r.sizes.near); err != nil {
			return nil, err
		}
	}
	leaf := blockFor(r.sizes.near)
	if r.problem.Rows() <= r.sizes.near {
		leaf = r.sizes.near
	}
	r.tree, err = nearest.NewTree(ctx, r.metric.PlaceAll(r.problem.X), leaf, p.Workers)
	r.workspaces.New = func() any {
		return &workspace{predictor: r, local: dense.NewLocal(), joint: chol.New(chol.WithWorkers(1))}
	}
	return r, err
}

// A workspace holds one cell at a time.
type workspace struct {
	*predictor
	searcher nearest.Searcher
	local    *dense.Local
	joint    *chol.Factor // for samples

	center mat.Dense
	rows   []int32
	reach  float64         // how far from the centre a point may be
	solved solve.Predictor // nil until it is needed

	point, next, work []float64
}

// enter finds the rows of the cell with some centre, unless w holds it already.
func (w *workspace) enter(center []float64) {
	held, _ := w.center.Data()
	if slices.Equal(held, center) {
		return
	}
	w.center = *mat.FromSlice(1, len(center), append(held[:0], center...))
	w.solved = nil
	if isGap := w.search(w.sizes.near); isGap && w.sizes.far > w.sizes.near {
		w.search(w.sizes.far)
	}
}

// search finds the cell's rows and its reach. It reports whether the centre is in a gap,
// where those rows are all on the nearest shore.
func (w *workspace) search(count int) (isGap bool) {
	hits := w.searcher.Nearest(w.tree, &w.center, count, nearest.Span{})
	w.rows = w.rows[:0]
	least, most := math.Inf(1), 0.0
	for _, hit := range hits {
		w.rows = append(w.rows, hit.Row)
		least, most = min(least, hit.Key), max(most, hit.Key)
	}
	if len(hits) == len(w.tree.Rows) {
		w.reach = math.Inf(1)
		return false
	}
	sure := len(hits) / sureParts
	nearest.Select(hits, sure)
	nearestRow, sureRow, farthestRow := math.Sqrt(least), math.Sqrt(hits[sure].Key), math.Sqrt(most)
	w.reach = max(farthestRow-sureRow, nearestRow/farParts)
	return nearestRow > farthestRow/gapParts
}

// reaches reports whether the cell serves a point. If not, it sets next to the centre to try.
func (w *workspace) reaches(next, point []float64) bool {
	distance := 0.0
	for axis, v := range w.center.Row(0) {
		distance += (point[axis] - v) * (point[axis] - v)
	}
	distance = math.Sqrt(distance)
	if distance <= w.reach {
		return true
	}
	halfDiagonal := max(w.reach, distance/farParts)
	_, exponent := math.Frexp(halfDiagonal / math.Sqrt(float64(len(point))))
	step := math.Ldexp(1, exponent) // the largest power of 2 that gives no longer a diagonal
	for axis, v := range point {
		next[axis] = math.Round(v/step) * step
	}
	return false
}

// answer asks the cell's own posterior.
func (w *workspace) answer(ctx context.Context, q solve.Query) (err error) {
	if w.solved == nil {
		if w.solved, err = w.local.Condition(ctx, &w.problem, w.rows); err != nil {
			return err
		}
	}
	return w.solved.Predict(ctx, q)
}

// Predict answers any query.
func (r *predictor) Predict(ctx context.Context, q solve.Query) error {
	points, _ := q.X.Dims()
	switch {
	case points == 1, q.Covariance != nil && r.problem.Rows() <= r.sizes.near:
		return r.predictInOneCell(ctx, q)
	case q.Covariance != nil:
		return r.covariance(ctx, q)
	}
	return r.predictMany(ctx, q)
}

// predictInOneCell answers in that of the first point.
func (r *predictor) predictInOneCell(ctx context.Context, q solve.Query) error {
	w := r.workspaces.Get().(*workspace)
	defer r.workspaces.Put(w)
	w.point = data.Resize(w.point, r.metric.Dims())
	w.next = data.Resize(w.next, r.metric.Dims())
	w.work = r.metric.Place(w.point, q.X.Row(0), w.work)
	r.tree.LeafAt(w.point).Center(w.next)
	w.enter(w.next)
	for !w.reaches(w.next, w.point) {
		w.enter(w.next)
	}
	return w.answer(ctx, q)
}

// eachCell enters the cell of each of some points, and shows visit those that are in it.
// It tries the given centre first.
func (w *workspace) eachCell(points *mat.Dense, members []int, center []float64, visit func(members []int) error) error {
	type stray struct {
		member int
		next   []float64
	}
	var inside []int
	var strays []stray
	w.enter(center)
	w.next = data.Resize(w.next, len(center))
	for _, member := range members {
		if w.reaches(w.next, points.Row(member)) {
			inside = append(inside, member)
		} else {
			strays = append(strays, stray{member, slices.Clone(w.next)})
		}
	}
	if inside != nil {
		if err := visit(inside); err != nil {
			return err
		}
	}
	slices.SortFunc(strays, func(a, b stray) int { return slices.Compare(a.next, b.next) })
	for len(strays) > 0 {
		center, together := strays[0].next, []int(nil)
		for len(strays) > 0 && slices.Equal(strays[0].next, center) {
			together = append(together, strays[0].member)
			strays = strays[1:]
		}
		if err := w.eachCell(points, together, center, visit); err != nil {
			return err
		}
	}
	return nil
}

// taskPoints are enough to repay a factor many times.
const taskPoints = 4096

func (r *predictor) predictMany(ctx context.Context, q solve.Query) error {
	points := r.metric.PlaceAll(q.X)
	n, dims := points.Dims()
	byLeaf := map[*nearest.Node][]int{}
	for i := range n {
		leaf := r.tree.LeafAt(points.Row(i))
		byLeaf[leaf] = append(byLeaf[leaf], i)
	}
	var tasks [][]int
	for _, members := range byLeaf {
		tasks = slices.AppendSeq(tasks, slices.Chunk(members, taskPoints))
	}
	slices.SortFunc(tasks, func(a, b []int) int { return a[0] - b[0] })
	errs := make([]error, len(tasks))
	flops := float64(r.sizes.near) * float64(r.sizes.near) * float64(n+len(tasks)*solve.KernelFlops)
	err := par.For(ctx, par.Workers(r.problem.Workers, flops), len(tasks), func(i int) {
		w := r.workspaces.Get().(*workspace)
		defer r.workspaces.Put(w)
		center := make([]float64, dims)
		r.tree.LeafAt(points.Row(tasks[i][0])).Center(center)
		errs[i] = w.eachCell(points, tasks[i], center, func(members []int) error { return w.answerFor(ctx, q, members) })
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// answerFor sets the means and any variances of some of a query's points.
func (w *workspace) answerFor(ctx context.Context, q solve.Query, members []int) error {
	targets := len(w.problem.Targets)
	part := solve.Query{X: data.Gather(q.X, members), Term: q.Term, Means: make([]float64, len(members)*targets)}
	if q.Variances != nil {
		part.Variances = make([]float64, len(members))
	}
	err := w.answer(ctx, part)
	for i, member := range members {
		copy(q.Means[member*targets:], part.Means[i*targets:][:targets])
		if q.Variances != nil {
			q.Variances[member] = part.Variances[i]
		}
	}
	return err
}
