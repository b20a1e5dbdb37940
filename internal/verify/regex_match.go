package verify

import (
	"bytes"
	"context"
	"path"
	"regexp"

	"evalgate/schema"
)

func init() { register[regexMatch]("regex_match") }

type regexMatch struct {
	Path    string  `json:"path"`
	Pattern pattern `json:"pattern"`
	Negate  bool    `json:"negate"`
}

func (v *regexMatch) describe(d *Description) {
	d.read(v.Path)
	if !v.Negate {
		d.Patterns = append(d.Patterns, Wanted{path.Clean(v.Path), v.Pattern.source})
		d.Secrets = append(d.Secrets, patternLiterals(v.Pattern.source)...)
	}
}

func (v *regexMatch) Verify(_ context.Context, w Workspace) (Result, error) {
	data, err := w.ReadFile(v.Path)
	if err != nil {
		return unreadable(v.Path, err), nil
	}
	data = plainLines(data)
	switch at := v.Pattern.FindIndex(data); {
	case at == nil && !v.Negate:
		return fail(schema.CausePatternMissing, "nothing in %s matches %s", v.Path, v.Pattern.source).in(v.Path), nil
	case at != nil && v.Negate:
		line := 1 + bytes.Count(data[:at[0]], []byte("\n"))
		return fail(schema.CausePatternPresent, "line %d of %s matches %s, and nothing may\n%s",
			line, v.Path, v.Pattern.source, data[at[0]:at[1]]).in(v.Path), nil
	}
	return pass, nil
}

// A pattern is a regular expression in multi-line mode.
type pattern struct {
	*regexp.Regexp
	source string
}

func (p *pattern) UnmarshalText(source []byte) (err error) {
	p.source = string(source)
	p.Regexp, err = regexp.Compile("(?m)" + p.source)
	return err
}
