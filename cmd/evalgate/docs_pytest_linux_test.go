//go:build integration

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestHarnessPathEndsInAGatedChange(t *testing.T) {
	t.Setenv("PATH", filepath.Join(installedHarnesses(t), "pytest", "bin")+":"+os.Getenv("PATH"))
	followPath(t, "harness.md")
}
