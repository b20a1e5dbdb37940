package probe

import (
	"strings"
	"testing"
)

func TestOtherOptions(t *testing.T) {
	for _, c := range []struct{ goal, right, want string }{
		{"Classify as billing, tech_support or other: my wifi is down", "tech_support\n", "billing|other"},
		{"Is it spam or ham in your view?", "Spam", "ham"},
		{`Reply "yes" or "no".`, "no", `"yes"`},
		{`Labels: ["a_b","c_d"]`, "c_d", `"a_b"`},
		{"Pick one (red/green).", "green", "red"},
		{"Labels: new order, old order", "old order", "new order"},
		{"Labels:\r\n- billing: money\r\n- tech support: devices\r\nMy wifi is down", "tech support", "billing"},
		{"Which is a fruit?\nA) Oak\nB) Fig", "B", "A"},
		{"Labels:\nup\ndown\n", "up", "down"},
		{"If in doubt, write tech_support", "tech_support", ""},
		{"The answer is:\ntech_support", "tech_support", ""},
		{"Say billing or other. It is tech_support.", "tech_support", ""},
	} {
		if got := strings.Join(otherOptions(c.goal, c.right), "|"); got != c.want {
			t.Errorf("beside %q, %q offers %q; want %q", c.right, c.goal, got, c.want)
		}
	}
}
