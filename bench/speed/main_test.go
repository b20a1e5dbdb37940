package main

import (
	"strings"
	"testing"
	"time"
)

func TestNoFigureForWorkNotDone(t *testing.T) {
	for _, c := range []struct{ evalgate, picked, want string }{
		{"true", "run", "trials passed"},
		{"false", "version", "exit status 1"},
		{"true", "rnu", `no case "rnu"`},
	} {
		var out strings.Builder
		b := &bench{out: &out, evalgate: c.evalgate, sizes: sizes{standard: 1, repeats: 1}}
		if err := b.run([]string{c.picked}); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(out.String(), "`") {
			t.Errorf("case %s with %s: error %v and table %q; want an error with %q and no rows", c.picked, c.evalgate, err, &out, c.want)
		}
	}
}

func TestTargetsGoByWallTime(t *testing.T) {
	var out strings.Builder
	b := &bench{out: &out}
	slow, base := usage{3 * time.Second, time.Second, 120 * megabyte}, usage{wall: time.Second, cpu: time.Second}
	b.atMost("a", slow, base, 1.5)
	b.atLeast("b", slow, base, 3)
	b.tookUnder("c", slow, 2*time.Second)
	b.peakUnder("d", slow, 100)
	want := `| a | 3.00× | 1.00× | at most 1.5× | **no** |
| b | 3.00× | 1.00× | at least 3× | yes |
| c | 3 s | 1 s | under 2 s | **no** |
| d | 120 MB |  | under 100 MB | **no** |
`
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
}
