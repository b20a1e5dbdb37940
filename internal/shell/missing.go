package shell

import (
	"regexp"
	"strings"

	"evalgate/schema"
)

// absences match what launchers say of a tool that is not installed, and capture its name.
var absences = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^\S*python[\d.]*: No module named '?([\w.]+)`),
	regexp.MustCompile(`(?m)^pyenv: (\S+): command not found`),
	regexp.MustCompile("(?m)^error: no such (?:sub)?command: `([^`]+)`"),
	regexp.MustCompile(`(?m)^error: rustup could not choose a version of (\S+)`),
	regexp.MustCompile(`(?m)^npm (?:error|ERR!).* request to \S+/([^\s/]+) failed`),
	regexp.MustCompile(`(?m)^npm (?:error|ERR!) npx canceled due to missing packages.*\["([^"@]+)`),
	regexp.MustCompile(`Cannot find module '\S*node_modules/(?:\.bin/)?([^/']+)`),
}

var mavenPlugin = regexp.MustCompile(`(?m)^\[ERROR\] Plugin (\S+) or one of its dependencies could not be resolved`)

// MissingTool returns the tool that a command names and that, by its output,
// a launcher such as `python3 -m` or npx could not find. It returns "" otherwise.
func MissingTool(c schema.Command, output string) string {
	for _, absence := range absences {
		if m := absence.FindStringSubmatch(output); m != nil && strings.Contains(c.String(), m[1]) {
			return m[1]
		}
	}
	if m := mavenPlugin.FindStringSubmatch(output); m != nil {
		return m[1]
	}
	return ""
}
