package edits

import (
	"fmt"
	"strings"

	"evalgate/internal/text"
)

// maxExplained is how many discards Explain names.
const maxExplained = 5

// Explain words discards as the first line of a failed trial's message.
// With none it returns "".
func Explain(discards []Discard) string {
	if len(discards) == 0 {
		return ""
	}
	var parts []string
	for _, d := range discards[:min(len(discards), maxExplained)] {
		parts = append(parts, fmt.Sprintf("%s (%s)", d.Path, d.Reason))
	}
	if more := len(discards) - maxExplained; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%s discarded before verifying: %s; "+
		"if the task needs one, name its path in the task's `editable`\n",
		text.Count(len(discards), "edit"), strings.Join(parts, ", "))
}
