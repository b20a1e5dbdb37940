package fileset

import (
	"crypto/sha256"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"
)

func randomText(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return string(data)
}

func keep(t *testing.T, text string) Content {
	t.Helper()
	c, err := Keep(strings.NewReader(text), int64(len(text)))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAContentIsTheSameWhereverItIsHeld(t *testing.T) {
	for _, size := range []int{0, 1, chunkBytes, smallBytes + 1, smallBytes + chunkBytes, spoolBytes/2 + 1} {
		text := randomText(size)
		c := keep(t, text)
		if (c.spooled != nil) != (size > smallBytes) {
			t.Errorf("%d bytes: spooled is %v", size, c.spooled != nil)
		}
		if c.Len() != size || c.String() != text || string(c.Bytes()) != text || c.Head(7) != text[:min(7, size)] {
			t.Errorf("%d bytes did not come back", size)
		}
		if c.Sum() != sha256.Sum256([]byte(text)) {
			t.Errorf("%d bytes have another sum", size)
		}
		name := filepath.Join(t.TempDir(), "f")
		for _, other := range []string{text, text + "x", text[:size/2], text[:max(0, size-2)] + "xy"} {
			if err := Text(other).WriteFile(name, 0o600); err != nil {
				t.Fatal(err)
			}
			same, err := c.EqualsFile(name)
			got := []bool{same, c.Equal(Text(other)), Text(other).Equal(c), c.Equal(keep(t, other))}
			if err != nil || slices.Contains(got, other != text) {
				t.Errorf("%d bytes against %d: %v, %v; want all %v", size, len(other), got, err, other == text)
			}
		}
	}
}

func TestContainsSeesAcrossItsWindows(t *testing.T) {
	text := randomText(smallBytes + 100)
	c := keep(t, text)
	for _, size := range []int{9, chunkBytes, 3 * chunkBytes} {
		for _, at := range []int{0, chunkBytes - 10, chunkBytes - 9, chunkBytes - 4, chunkBytes, len(text) - size} {
			if part := text[at : at+size]; !c.Contains(part) || c.Contains(part+"absent") {
				t.Errorf("wrong about %d bytes at %d", size, at)
			}
		}
	}
}

func TestLinesAreDecoded(t *testing.T) {
	for _, saved := range []string{"a\nb", "\ufeffa\nb", "\xff\xfea\x00\n\x00b\x00"} {
		if got := slices.Collect(Text(saved).Lines()); !slices.Equal(got, []string{"a\n", "b"}) {
			t.Errorf("the lines of %q are %q", saved, got)
		}
	}
}

func TestALargeFileIsKeptAsItWasReadAndUnderNoName(t *testing.T) {
	name, temp, text := filepath.Join(t.TempDir(), "f"), t.TempDir(), randomText(spoolBytes)
	t.Setenv("TMPDIR", temp)
	if err := Text(text).WriteFile(name, 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := Read(name, "f")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte("edited"), 0o600); err != nil {
		t.Fatal(err)
	}
	if files["f"].Data.String() != text {
		t.Error("the edit reached the set")
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("the temporary folder holds %v", left)
	}
}

func TestASpoolEndsWithItsContent(t *testing.T) {
	outer, _, _ := keep(t, randomText(spoolBytes)).spooled.Outer()
	spool := weak.Make(outer.(*os.File))
	for range 100 {
		runtime.GC()
		if spool.Value() == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Error("something still refers to the spool")
}

func TestKeepRefusesWhatItCannotKeepWhole(t *testing.T) {
	for _, size := range []int64{4, spoolBytes} {
		if _, err := Keep(strings.NewReader("abc"), size); err == nil {
			t.Errorf("3 bytes passed for %d", size)
		}
	}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	_, err := Keep(strings.NewReader(randomText(spoolBytes)), spoolBytes)
	if err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("with no temporary folder: %v; want an error that names TMPDIR", err)
	}
}
