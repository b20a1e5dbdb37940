//go:build integration

package slowtest

const tagged = true
