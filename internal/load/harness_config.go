package load

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"evalgate/internal/outside"
	"evalgate/schema"
)

// configPatterns returns the harness's files that its tool's configuration leads to.
func configPatterns(suite *schema.Suite, config outside.Config) []string {
	inputs := slices.DeleteFunc(slices.Clone(config.Inputs), func(name string) bool {
		return !filepath.IsLocal(name) || claimsOn(suite, name, []string{"."}) == nil // a candidate takes it in
	})
	return slices.Concat(config.Files, config.Judging, inputs)
}

// shareConfig holds the harness to its part of each configuration that a candidate names, and marks those as used.
func shareConfig(suite *schema.Suite, config outside.Config, used map[string]bool) {
	h := suite.Harness
	for _, name := range config.Files {
		text, err := os.ReadFile(suite.Path(name))
		if err != nil || claimsOn(suite, name, []string{name}) != nil {
			continue
		}
		text = config.WithoutAgent(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
		h.Sums[name] = fmt.Sprintf("part %x", sha256.Sum256(text))
		h.Shared = append(h.Shared, name)
		used[name] = true
	}
}
