package probe

import (
	"strings"
	"testing"

	"evalgate/internal/fileset"
)

func TestALineIsFoundWhereverItLiesInALargeText(t *testing.T) {
	for _, at := range []int{0, 256<<10 - 8, 600 << 10} {
		text := fileset.Text(strings.Repeat("x", at) + "return a +\n  b\n")
		if !holdsAll(text, []string{"returna+b"}) || holdsAll(text, []string{"returna+b", "returna-b"}) {
			t.Errorf("wrong about a line at %d", at)
		}
	}
}
