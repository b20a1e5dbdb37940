//go:build integration

package main

import "testing"

func TestRedisAsAService(t *testing.T) { runWithLoopback(t, "testdata/redis") }
