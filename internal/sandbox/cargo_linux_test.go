package sandbox

import (
	"os"
	"slices"
	"testing"
)

func TestCargoHomeIsLeftAloneUnlessItCanBeFixed(t *testing.T) {
	home := t.TempDir()
	if err := os.Mkdir(home+"/.cargo", 0o755); err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
		view *view
		env  []string
	}{
		"no private /tmp":    {nil, []string{"HOME=" + home}},
		"no .cargo":          {&view{}, []string{"HOME=" + t.TempDir()}},
		"no HOME":            {&view{}, nil},
		"its own CARGO_HOME": {&view{}, []string{"HOME=" + home, "CARGO_HOME=/crates"}},
	} {
		got := tc.view.withCargoHome(tc.env)
		if !slices.Equal(got, tc.env) {
			t.Errorf("with %s, got %q", name, got)
		}
	}
}
