package render

import (
	"regexp"
	"strings"

	"evalgate/internal/text"
)

// GitHub finds mentions, issue numbers and commit ids after it has undone
// backslashes and entities, so escaping is no defence. It leaves only code
// alone: whatever is not a plain word or figure is therefore set as code.

// maxInlineBytes also keeps a code span's delimiter under the 80 backticks that GitHub accepts.
const maxInlineBytes = 1000

var (
	plainWord  = regexp.MustCompile(`^(=|[("]?([\pL\pM]+(['-][\pL\pM]+)*|[-+v]?\d+([-./]\d+)*(%|ms|s)?)[)",;:.]*)$`)
	commitLike = regexp.MustCompile(`[0-9a-fA-F]{7}`)
	listMarker = regexp.MustCompile(`^\d+[.)]$`)
	backticks  = regexp.MustCompile("`+")
	// Parsers disagree on a pipe that follows a backslash of the text's own.
	cellPipes = strings.NewReplacer(`\|`, `\\x7c`, `|`, `\|`)
)

// mdCode returns untrusted text as a code span.
func mdCode(s string) string { return codeSpan(bounded(s, maxInlineBytes, text.Line)) }

func codeSpan(line string) string {
	if strings.TrimSpace(line) == "" {
		return ""
	}
	runs := map[string]bool{}
	for _, run := range backticks.FindAllString(line, -1) {
		runs[run] = true
	}
	delimiter := "`"
	for runs[delimiter] {
		delimiter += "`"
	}
	if len(runs) > 0 {
		line = " " + line + " "
	}
	return delimiter + line + delimiter
}

// mdProse returns untrusted text as one line of a sentence.
func mdProse(s string) string {
	var out, code []string
	flush := func() {
		if code != nil {
			out, code = append(out, codeSpan(strings.Join(code, " "))), nil
		}
	}
	for i, word := range strings.Fields(bounded(s, maxInlineBytes, text.Line)) {
		if !plainWord.MatchString(word) || commitLike.MatchString(word) || i == 0 && listMarker.MatchString(word) {
			code = append(code, word)
			continue
		}
		flush()
		out = append(out, word)
	}
	flush()
	return strings.Join(out, " ")
}

// mdFence returns untrusted lines as a code block.
func mdFence(s string) string {
	// GitHub counts no more than 255 of a fence's backticks, so long runs are broken up.
	long := strings.Repeat("`", 32)
	s = strings.ReplaceAll(bounded(s, maxDetailBytes, text.Block), long, long+" ")
	fence := "```"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + "text\n" + strings.TrimRight(s, "\n") + "\n" + fence + "\n"
}

// mdRow returns a table's row: a task's id, then untrusted cells.
func mdRow(cells []string) string {
	row := "| " + cellPipes.Replace(mdCode(cells[0]))
	for _, cell := range cells[1:] {
		row += " | " + cellPipes.Replace(mdProse(cell))
	}
	return row + " |\n"
}
