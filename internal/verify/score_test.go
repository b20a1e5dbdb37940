package verify

import "testing"

func TestParseScore(t *testing.T) {
	for text, want := range map[string]float64{"0": 0, "1": 1, ".5": 0.5, "5e-05": 0.00005, "-0.0": 0, "1.0000001": 1} {
		if got, ok := parseScore(text); !ok || got != want {
			t.Errorf("parseScore(%q) = %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "NaN", "Inf", "1.01", "-0.1", "85", "0,5", "0x1p-1", "score: 1", "50%", "true"} {
		if got, ok := parseScore(text); ok {
			t.Errorf("parseScore(%q) = %v; want no score", text, got)
		}
	}
}
