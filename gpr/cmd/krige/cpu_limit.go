//go:build go1.25

// The runtime heeds a container's CPU limit only if go.mod asks for Go 1.25, or
// these lines do. Older releases reject them.

//go:debug containermaxprocs=1
//go:debug updatemaxprocs=1

package main
