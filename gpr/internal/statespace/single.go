package statespace

// This file unrolls a segment's passes for one Matérn term, the common case. A
// lower order is padded to three states with zeros. There h picks the first
// state, and A is exp(-s) times the shifts [1 s s²/2; 0 1 s; 0 0 1].

// A symmetric is the upper triangle of a 3×3 matrix, by rows.
type symmetric [6]float64

// diagonalAt is where each row of a symmetric starts.
var diagonalAt = [3]int{0, 3, 5}

// padded returns the one term's P∞, and which share of it each anti-diagonal of Q has.
func (p *process) padded() (stationary symmetric, share [5]int) {
	b := &p.blocks[0]
	for e, c := range b.cells {
		if c.row <= c.col {
			stationary[diagonalAt[c.row]+c.col-c.row] = b.stationary[e]
			share[c.row+c.col] = 2*b.size - 2 - c.row - c.col
		}
	}
	return stationary, share
}

func (w *segment) forwardSingle() {
	w.decay(w.blocks[0].factors[0])
	if w.blocks[0].size == 1 {
		w.forwardOne()
		return
	}
	prior, share := w.padded()
	row0, row1, row2 := w.row(w.state, 0), w.row(w.state, 1), w.row(w.state, 2)
	p00, p01, p02, p11, p12, p22 := row0[0], row0[1], row0[2], row1[1], row1[2], row2[2]
	for i, s := range w.scaled[:w.rows] {
		decay, half, shares := w.decays[i], s*s/2, &w.shares[i]
		squared := decay * decay
		t00, t01, t02 := p00+s*p01+half*p02, p01+s*p11+half*p12, p02+s*p12+half*p22
		t11, t12 := p11+s*p12, p12+s*p22
		u0 := squared*(t00+(s*t01+half*t02)) + prior[0]*shares[share[0]]
		u1 := squared*(t01+s*t02) + prior[1]*shares[share[1]]
		u2 := squared*t02 + prior[2]*shares[share[2]]
		p11 = squared*(t11+s*t12) + prior[3]*shares[share[2]]
		p12 = squared*t12 + prior[4]*shares[share[3]]
		p22 = squared*p22 + prior[5]*shares[share[4]]

		inverse := 1 / (u0 + w.noise[i])
		cross := w.cross[3*i:][:3]
		cross[0], cross[1], cross[2], w.variances[i], w.inverses[i] = u0, u1, u2, u0, inverse
		k0, k1, k2, keep := u0*inverse, u1*inverse, u2*inverse, w.noise[i]*inverse // 1 - k0 would lose a small noise
		for t, values := range w.values {
			m0, m1, m2 := row0[3+t], row1[3+t], row2[3+t]
			m0, m1, m2 = decay*(m0+s*m1+half*m2), decay*(m1+s*m2), decay*m2
			v := values[i] - m0
			values[i], row0[3+t], row1[3+t], row2[3+t] = v, m0+k0*v, m1+k1*v, m2+k2*v
			if w.grad != nil {
				saved := w.saved[6*i:][:6]
				saved[0], saved[1], saved[2], saved[3], saved[4], saved[5] = m0, m1, m2, p11, p12, p22
			}
		}
		p00, p01, p02, p11, p12, p22 = u0*keep, u1*keep, u2*keep, p11-k1*u1, p12-k1*u2, p22-k2*u2
	}
	row0[0], row0[1], row0[2], row1[1], row1[2], row2[2] = p00, p01, p02, p11, p12, p22
}

// forwardOne is forwardSingle for Matérn 1/2, whose other two states stay 0.
func (w *segment) forwardOne() {
	prior, p, means := w.blocks[0].stationary[0], w.state[0], w.state[3:w.width]
	for i, decay := range w.decays[:w.rows] {
		u, noise := decay*decay*p+prior*w.shares[i][0], w.noise[i]
		inverse := 1 / (u + noise)
		w.cross[3*i], w.variances[i], w.inverses[i] = u, u, inverse
		for t, values := range w.values {
			m := decay * means[t]
			values[i] -= m
			means[t] = m + u*inverse*values[i]
			if w.grad != nil {
				w.saved[6*i] = m
			}
		}
		p = u * (noise * inverse)
	}
	w.state[0] = p
}

func (w *segment) backwardSingle() {
	b := &w.blocks[0]
	prior, share := w.padded()
	var source [3]float64 // -F·P∞ is this diagonal plus a skew part, which W cancels
	source[b.size-1] = b.stationary[len(b.cells)-1]
	row0, row1, row2 := w.row(w.adjoint, 0), w.row(w.adjoint, 1), w.row(w.adjoint, 2)
	n00, n01, n02, n11, n12, n22 := row0[0], row0[1], row0[2], row1[1], row1[2], row2[2]
	var byVariance, byRate float64
	for i := w.rows - 1; i >= 0; i-- {
		s, decay, inverse, cross := w.scaled[i], w.decays[i], w.inverses[i], w.cross[3*i:][:3]
		u0, u1, u2, half := cross[0], cross[1], cross[2], s*s/2
		k1, k2, keep := u1*inverse, u2*inverse, w.noise[i]*inverse
		c0, c1, c2 := n01*u1+n02*u2, n11*u1+n12*u2, n12*u1+n22*u2
		w.precisions[i] = inverse * (1 + inverse*(u0*(n00*u0+2*c0)+u1*c1+u2*c2))
		n00, n01, n02 = keep*n00-inverse*c0, keep*n01-inverse*c1, keep*n02-inverse*c2
		n00 = keep*n00 + inverse - (k1*n01 + k2*n02)

		var r0, r1, r2 float64
		for t, values := range w.values {
			r0, r1, r2 = row0[3+t], row1[3+t], row2[3+t]
			v := values[i] - (u1*r1 + u2*r2)
			values[i], r0 = inverse*(v-u0*r0), keep*r0+inverse*v
			row0[3+t], row1[3+t], row2[3+t] = decay*r0, decay*(r1+s*r0), decay*(r2+s*r1+half*r0)
		}
		if w.grad != nil { // as in addGradient, with F the shift less the identity
			saved, shares := w.saved[6*i:][:6], &w.shares[i]
			m0, m1, m2, p11, p12, p22 := saved[0], saved[1], saved[2], saved[3], saved[4], saved[5]
			w00, w01, w02, w11, w12, w22 := r0*r0-n00, r0*r1-n01, r0*r2-n02, r1*r1-n11, r1*r2-n12, r2*r2-n22
			byVariance += w00*prior[0]*shares[share[0]] + (w11*prior[3]+2*w02*prior[2])*shares[share[2]] +
				w22*prior[5]*shares[share[4]] + 2*(w01*prior[1]*shares[share[1]]+w12*prior[4]*shares[share[3]])
			if decay != 0 {
				byRate += s * (r0*(m1-m0) + r1*(m2-m1) - r2*m2 +
					w00*(u1-u0+source[0]) + w11*(p12-p11+source[1]) + w22*(source[2]-p22) +
					w01*(p11+u2-2*u1) + w02*(p12-2*u2) + w12*(p22-2*p12))
			}
		}

		squared := decay * decay
		t01, t02 := n01+s*n00, n02+s*n01+half*n00
		t11, t12, t22 := n11+s*n01, n12+s*n11+half*n01, n22+s*n12+half*n02
		n00, n01, n02 = squared*n00, squared*t01, squared*t02
		n11, n12, n22 = squared*(t11+s*t01), squared*(t12+s*t02), squared*(t22+s*t12+half*t02)
	}
	row0[0], row0[1], row0[2], row1[1], row1[2], row2[2] = n00, n01, n02, n11, n12, n22
	row1[0], row2[0], row2[1] = n01, n02, n12
	if w.grad != nil {
		b.addPowers(w.grad, byVariance/2)
		w.grad[b.drifts[0].param] -= byRate
	}
}
