// Krige is Gaussian process regression from the command line.
package main

import (
	"context"
	"fmt"
	"os"
)

func main() {
	if len(os.Args) != 2 || os.Args[1] != "demo" {
		fmt.Fprintln(os.Stderr, "usage: krige demo")
		os.Exit(2)
	}
	if err := demo(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "krige:", err)
		os.Exit(1)
	}
}
