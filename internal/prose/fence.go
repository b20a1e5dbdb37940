package prose

import "regexp"

var (
	fence     = regexp.MustCompile("(?ms)^[ \t]*(?:```+|~~~+)[ \t]*[\\w+-]*[ \t]*\r?\n(.*?)^[ \t]*(?:```+|~~~+)[ \t]*\r?$")
	lineFence = regexp.MustCompile("(?s)```(?:(?i:json|ya?ml)\\b)?(.*?)```") // which shares a line with other text
)

// Fenced returns what the last fenced block of some Markdown holds.
func Fenced(s string) (content string, found bool) {
	for _, form := range []*regexp.Regexp{fence, lineFence} {
		blocks := form.FindAllStringSubmatch(s, -1)
		if blocks != nil {
			return blocks[len(blocks)-1][1], true
		}
	}
	return "", false
}
