package main

import "github.com/spf13/cobra"

// ballast is never touched, so it takes no memory, but the garbage collector
// counts it as live. Without it, loading a suite collects every few megabytes.
// A higher GOGC would do the same, but multiply the peak of a large suite.
var ballast []byte //nolint:unused // it only has to be reachable

func init() { cobra.OnInitialize(func() { ballast = make([]byte, 16<<20) }) }
