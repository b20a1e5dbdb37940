package wording

import (
	"fmt"
	"strings"

	"evalgate/internal/text"
	"evalgate/schema"
)

// Part ends a verdict's line with what was judged. It is "" for the whole suite, which is nil.
func Part(p *schema.Part) string {
	if p == nil {
		return ""
	}
	var flags []string
	for _, glob := range p.Tasks {
		flags = append(flags, "--task "+text.ShellWord(glob))
	}
	for _, tag := range p.Tags {
		flags = append(flags, "--tag "+text.ShellWord(tag))
	}
	return fmt.Sprintf("; only a part of the suite was judged: %d of %s (%s)",
		p.Selected, text.Count(p.Of, "task"), strings.Join(flags, " "))
}
