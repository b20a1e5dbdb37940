package git

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHoldsIgnoresOnlyLineEndings(t *testing.T) {
	name := filepath.Join(t.TempDir(), "f")
	for _, unit := range []string{"\r\n", "a\r\n", "ab\r\r\n", "abcd\r"} { // some fall across a buffer's end
		saved := strings.Repeat(unit, 9000)
		if err := os.WriteFile(name, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		plain := strings.ReplaceAll(saved, "\r\n", "\n")
		for committed, want := range map[string]bool{saved: true, plain: true, plain[1:]: false} {
			id := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(committed), committed)))
			if got := (Index{name: id}).Holds(name); got != want {
				t.Errorf("lines of %q against %d bytes: Holds = %v", unit, len(committed), got)
			}
		}
	}
}
