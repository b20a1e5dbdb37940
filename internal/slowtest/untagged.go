//go:build !integration

package slowtest

const tagged = false
