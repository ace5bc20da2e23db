package statespace

// This file unrolls forward for any process of two or three states, where calls
// would cost more than the arithmetic.

// starts returns where each cell starts in a and q.
func (w *segment) starts() (at [3][3]int) {
	for e := range 9 {
		at[e/3][e%3] = len(w.cells) * w.stride
	}
	for e, c := range w.cells {
		at[c.row][c.col] = e * w.stride
	}
	return at
}

func (w *segment) forwardTwo() {
	at, h1, row0, row1 := w.starts(), w.h[1], w.row(w.state, 0), w.row(w.state, 1)
	p00, p01, p11 := row0[0], row0[1], row1[1]
	for i := range w.rows {
		a, q := w.a[i:], w.q[i:]
		a00, a01, a10, a11 := a[at[0][0]], a[at[0][1]], a[at[1][0]], a[at[1][1]]
		t00, t01, t10, t11 := a00*p00+a01*p01, a00*p01+a01*p11, a10*p00+a11*p01, a10*p01+a11*p11
		p00, p01, p11 = q[at[0][0]]+t00*a00+t01*a01, q[at[0][1]]+t00*a10+t01*a11, q[at[1][1]]+t10*a10+t11*a11

		u0, u1 := p00+h1*p01, p01+h1*p11
		variance := u0 + h1*u1
		inverse := 1 / (variance + w.noise[i])
		w.cross[2*i], w.cross[2*i+1], w.variances[i], w.inverses[i] = u0, u1, variance, inverse
		k0, k1 := u0*inverse, u1*inverse
		for t, values := range w.values {
			m0, m1 := a00*row0[2+t]+a01*row1[2+t], a10*row0[2+t]+a11*row1[2+t]
			v := values[i] - (m0 + h1*m1)
			values[i], row0[2+t], row1[2+t] = v, m0+k0*v, m1+k1*v
			if w.grad != nil {
				*(*[8]float64)(w.saved[8*i:]) = [8]float64{p00, p01, m0, 0, p01, p11, m1}
			}
		}
		p00, p01, p11 = p00-k0*u0, p01-k0*u1, p11-k1*u1
	}
	row0[0], row0[1], row1[1] = p00, p01, p11
}

func (w *segment) forwardThree() {
	at := w.starts()
	h1, h2 := w.h[1], w.h[2] // the first is 1
	row0, row1, row2 := w.row(w.state, 0), w.row(w.state, 1), w.row(w.state, 2)
	p00, p01, p02, p11, p12, p22 := row0[0], row0[1], row0[2], row1[1], row1[2], row2[2]
	for i := range w.rows {
		a, q := w.a[i:], w.q[i:]
		a00, a01, a02 := a[at[0][0]], a[at[0][1]], a[at[0][2]]
		a10, a11, a12 := a[at[1][0]], a[at[1][1]], a[at[1][2]]
		a21, a22 := a[at[2][1]], a[at[2][2]] // no A reaches the corner below
		t00, t01, t02 := a00*p00+a01*p01+a02*p02, a00*p01+a01*p11+a02*p12, a00*p02+a01*p12+a02*p22
		t10, t11, t12 := a10*p00+a11*p01+a12*p02, a10*p01+a11*p11+a12*p12, a10*p02+a11*p12+a12*p22
		t21, t22 := a21*p11+a22*p12, a21*p12+a22*p22
		p00 = (q[at[0][0]] + t00*a00) + (t01*a01 + t02*a02)
		p01 = (q[at[0][1]] + t00*a10) + (t01*a11 + t02*a12)
		p11 = (q[at[1][1]] + t10*a10) + (t11*a11 + t12*a12)
		p02, p12, p22 = q[at[0][2]]+t01*a21+t02*a22, q[at[1][2]]+t11*a21+t12*a22, q[at[2][2]]+t21*a21+t22*a22

		u0, u1, u2 := p00+h1*p01+h2*p02, p01+h1*p11+h2*p12, p02+h1*p12+h2*p22
		variance := u0 + h1*u1 + h2*u2
		inverse, cross := 1/(variance+w.noise[i]), w.cross[3*i:][:3]
		cross[0], cross[1], cross[2], w.variances[i], w.inverses[i] = u0, u1, u2, variance, inverse
		k0, k1, k2 := u0*inverse, u1*inverse, u2*inverse
		for t, values := range w.values {
			m0, m1, m2 := row0[3+t], row1[3+t], row2[3+t]
			m0, m1, m2 = a00*m0+a01*m1+a02*m2, a10*m0+a11*m1+a12*m2, a21*m1+a22*m2
			v := values[i] - (m0 + h1*m1 + h2*m2)
			values[i], row0[3+t], row1[3+t], row2[3+t] = v, m0+k0*v, m1+k1*v, m2+k2*v
			if w.grad != nil {
				*(*[12]float64)(w.saved[12*i:]) = [12]float64{p00, p01, p02, m0, p01, p11, p12, m1, p02, p12, p22, m2}
			}
		}
		p00, p01, p02, p11, p12, p22 = p00-k0*u0, p01-k0*u1, p02-k0*u2, p11-k1*u1, p12-k1*u2, p22-k2*u2
	}
	row0[0], row0[1], row0[2], row1[1], row1[2], row2[2] = p00, p01, p02, p11, p12, p22
}
