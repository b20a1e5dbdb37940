package render

import (
	"fmt"

	"evalgate/gate"
	"evalgate/internal/text"
)

// reckoning returns what became of a manifest's predictions, as plain sentences.
func reckoning(k *gate.Reckoning) (lines []string) {
	if k == nil {
		return nil
	}
	for _, p := range k.Predictions {
		lines = append(lines, prediction(p))
	}
	share := func(v *float64) string {
		if v == nil {
			return "undefined"
		}
		return rate(v)
	}
	for i, s := range []gate.Accuracy{k.Fixes, k.Breaks} {
		kind := []string{"fixes", "breaks"}[i]
		lines = append(lines, fmt.Sprintf("predicted %s: %d of %d confirmed; precision %s, recall %s", kind, s.Confirmed, s.Predicted, share(s.Precision), share(s.Recall)))
		if len(s.Unforeseen) > 0 {
			lines = append(lines, fmt.Sprintf("%s that nobody foresaw: %s", kind, text.Some(s.Unforeseen)))
		}
	}
	return lines
}

func prediction(p gate.Prediction) string {
	claim := map[string]string{gate.Fix: "fixes", gate.Risk: "breaks"}[p.Kind]
	return fmt.Sprintf("change %d %s %q: %s (%v, against %v)", p.Change+1, claim, p.TaskID, p.Outcome, p.Current, p.Baseline)
}
