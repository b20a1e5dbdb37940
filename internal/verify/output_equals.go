package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"evalgate/schema"
)

func init() { register[outputEquals]("output_equals") }

type outputEquals struct {
	runs
	leniency
	outputCase
	Cases []outputCase `json:"cases"`
}

type outputCase struct {
	Stdin  string  `json:"stdin"`
	Stdout *string `json:"stdout"`
}

func (v *outputEquals) prepare(*schema.Task) error {
	switch {
	case len(v.Cases) > 0 && v.outputCase != outputCase{}:
		return errors.New("stdin and stdout cannot stand beside cases; make them one of the cases")
	case len(v.Cases) > 0:
		return nil
	case v.Stdout == nil:
		return errors.New("there is nothing to compare with; add stdout or cases")
	}
	v.Cases = []outputCase{v.outputCase}
	return nil
}

func (v *outputEquals) describe(d *Description) {
	v.runs.describe(d)
	d.ComparesOutput = true
	var outputs []string
	for _, c := range v.Cases {
		if c.Stdout != nil {
			outputs = append(outputs, strings.TrimSpace(*c.Stdout))
			d.ReadsOutput = d.ReadsOutput || strings.TrimSpace(*c.Stdout) != ""
			d.Feeds = d.Feeds || c.Stdin != ""
		}
	}
	d.Secrets = append(d.Secrets, outputs...)
	if distinct := slices.Compact(outputs); len(distinct) == 1 {
		d.Printed = distinct[0]
	}
}

func (v *outputEquals) Verify(ctx context.Context, w Workspace) (Result, error) {
	for i, c := range v.Cases {
		out, result, err := v.run(ctx, w, c.Stdin)
		if result.Passed {
			differs := schema.Cause{Code: schema.CauseOutputDiffers}
			result = v.compare(differs, fmt.Sprintf("the output of `%s`", v.Run), []byte(*c.Stdout), []byte(out.Stdout))
		}
		if result.Passed {
			continue
		}
		if len(v.Cases) > 1 {
			result.Message = fmt.Sprintf("case %d of %d: %s", i+1, len(v.Cases), result.Message)
		}
		if c.Stdin != "" {
			result.Message = strings.TrimSuffix(result.Message, "\n") + "\nits input was:\n" + c.Stdin
		}
		return result, err
	}
	return pass, nil
}
