package verify

import (
	"context"
	"regexp"
)

func init() { register[regexMatch]("regex_match") }

type regexMatch struct {
	Path    string  `json:"path"`
	Pattern pattern `json:"pattern"`
}

func (v *regexMatch) Verify(_ context.Context, w Workspace) (Result, error) {
	data, err := w.ReadFile(v.Path)
	switch {
	case err != nil:
		return fail("%v", err), nil
	case !v.Pattern.Match(plainLines(data)):
		return fail("nothing in %s matches %s", v.Path, v.Pattern.source), nil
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
