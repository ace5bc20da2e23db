package simd

// Transpose writes the transpose of the rows×cols matrix src to dst. Both are
// row-major, and they must not overlap.
func Transpose(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	checkMatrix(dst, cols, rows, dstStride)
	checkMatrix(src, rows, cols, srcStride)
	height := min(rows, 128)
	width := max(32, 2048/height) &^ 3 // a block of both matrices fits the cache
	for i := 0; i < rows; i += height {
		for j := 0; j < cols; j += width {
			h, w := min(height, rows-i), min(width, cols-j)
			to, from := dst[j*dstStride+i:], src[i*srcStride+j:]
			if !useAsm {
				transposeGo(to, dstStride, from, srcStride, h, w)
				continue
			}
			transposeAsm(to, dstStride, from, srcStride, h, w) // whole 4×4 blocks only
			if h4 := h &^ 3; h4 < h {
				transposeGo(to[h4:], dstStride, from[h4*srcStride:], srcStride, h-h4, w&^3)
			}
			if w4 := w &^ 3; w4 < w {
				transposeGo(to[w4*dstStride:], dstStride, from[w4:], srcStride, h, w-w4)
			}
		}
	}
}

// Mirror copies the lower triangle of an n×n matrix to its upper one.
func Mirror(data []float64, stride, n int) {
	for first := 0; first < n; first += Width {
		end := min(first+Width, n)
		Transpose(data[first:], stride, data[first*stride:], stride, end-first, first)
		for i := first; i < end; i++ {
			for j := first; j < i; j++ {
				data[j*stride+i] = data[i*stride+j]
			}
		}
	}
}

func transposeGo(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	i := 0
	for ; i+4 <= rows; i += 4 {
		r0, r1, r2, r3 := src[i*srcStride:][:cols], src[(i+1)*srcStride:][:cols], src[(i+2)*srcStride:][:cols], src[(i+3)*srcStride:][:cols]
		for j := range r0 {
			to := dst[j*dstStride+i:][:4]
			to[0], to[1], to[2], to[3] = r0[j], r1[j], r2[j], r3[j]
		}
	}
	for ; i < rows; i++ {
		for j, v := range src[i*srcStride:][:cols] {
			dst[j*dstStride+i] = v
		}
	}
}

// CopyMatrix copies a row-major matrix to memory that does not overlap it. It is quickest for 8 columns.
func CopyMatrix(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	switch {
	case cols == Width:
		copyPanel(dst, dstStride, src, srcStride, rows)
	case cols < Width: // a call for each row would cost more than the copy
		for i := range rows {
			for j := range cols {
				dst[i*dstStride+j] = src[i*srcStride+j]
			}
		}
	default:
		for i := range rows {
			copy(dst[i*dstStride:][:cols], src[i*srcStride:][:cols])
		}
	}
}

func copyPanel(dst []float64, dstStride int, src []float64, srcStride, rows int) {
	for i := 0; i < rows; i += span / Width {
		to, from, count := dst[i*dstStride:], src[i*srcStride:], min(span/Width, rows-i)
		checkMatrix(to, count, Width, dstStride)
		checkMatrix(from, count, Width, srcStride)
		if useAsm {
			copyPanelAsm(to, dstStride, from, srcStride, count)
		} else {
			copyPanelGo(to, dstStride, from, srcStride, count)
		}
	}
}

func copyPanelGo(dst []float64, dstStride int, src []float64, srcStride, rows int) {
	for i := range rows {
		row := *(*Lanes)(src[i*srcStride:])
		*(*Lanes)(dst[i*dstStride:]) = row
	}
}

// checkMatrix panics unless data holds rows×cols numbers at this stride.
func checkMatrix(data []float64, rows, cols, stride int) {
	if stride < 0 || int64(rows-1)*int64(stride)+int64(cols) > int64(len(data)) {
		panic("simd: matrix outside its slice")
	}
}
