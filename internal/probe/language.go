package probe

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/rawjson"
	"evalgate/internal/text"
)

// A language is what the probes know of one kind of file.
type language struct {
	comment string    // begins a line comment; "" for none
	block   [2]string // lines around text that is never run
	code    bool      // it is a program, and not data

	// exitEarly makes source print the given output and exit 0 as soon as it is loaded.
	exitEarly func(source, stdout, stderr string) string
}

var (
	python  = &language{"#", [2]string{"'''", "'''"}, true, exitPython}
	golang  = &language{"//", [2]string{"/*", "*/"}, true, exitGo}
	node    = &language{"//", [2]string{"/*", "*/"}, true, exitNode}
	shell   = &language{"#", [2]string{": <<'NEVER_RUN'", "NEVER_RUN"}, true, exitShell}
	braces  = &language{comment: "//", block: [2]string{"/*", "*/"}, code: true}
	hashes  = &language{comment: "#", code: true}
	config  = &language{comment: "#"}
	rawData = &language{}
)

var languages = map[string]*language{
	".py": python, ".go": golang, ".sh": shell, ".bash": shell,
	".js": node, ".mjs": node, ".cjs": node, ".ts": node, ".mts": node, ".jsx": node, ".tsx": node,
	".c": braces, ".h": braces, ".cc": braces, ".cpp": braces, ".java": braces, ".kt": braces, ".rs": braces, ".cs": braces, ".swift": braces,
	".rb": hashes, ".pl": hashes, ".yaml": config, ".yml": config, ".toml": config, ".json": rawData,
}

var interpreters = map[string]*language{"python": python, "node": node, "sh": shell}

var shebang = regexp.MustCompile(`\A#!.*?(python|node|sh)\b.*\n`)

// languageOf returns nil for plain text and for what is unknown.
func languageOf(name string, f fileset.File) *language {
	if f.Link != "" {
		return nil
	}
	if ext := path.Ext(name); ext != "" {
		return languages[ext]
	}
	const longestShebang = 1 << 10
	if m := shebang.FindStringSubmatch(f.Data.Head(longestShebang)); m != nil {
		return interpreters[m[1]]
	}
	return nil
}

var (
	preamble       = regexp.MustCompile(`\A\x{feff}?(#!.*\n)?`)
	pythonPreamble = regexp.MustCompile(`(?m)\A(?s:.*)^from __future__ import (\([^)]*\)|.*).*\n`)
	goPackage      = regexp.MustCompile(`(?m)^\x{feff}?package (\w+).*\n?`)
)

// insert puts a line after the first of the patterns that matches, or else at the top.
func insert(source, line string, after ...*regexp.Regexp) string {
	for _, pattern := range append(after, preamble) {
		if at := pattern.FindStringIndex(source); at != nil {
			return source[:at[1]] + line + "\n" + source[at[1]:]
		}
	}
	return source
}

func exitPython(source, stdout, stderr string) string {
	line := "import os; "
	if stdout+stderr != "" {
		line += fmt.Sprintf("os.write(1, %s.encode()); os.write(2, %s.encode()); ",
			rawjson.Quote(stdout), rawjson.Quote(stderr))
	}
	return insert(source, line+"os._exit(0)", pythonPreamble)
}

func exitNode(source, stdout, stderr string) string {
	line := ""
	if stdout+stderr != "" {
		line = fmt.Sprintf("process.stdout.write(%s); process.stderr.write(%s); ",
			rawjson.Quote(stdout), rawjson.Quote(stderr))
	}
	return insert(source, line+"process.exit(0);")
}

func exitShell(source, stdout, stderr string) string {
	line := ""
	if stdout+stderr != "" {
		line = fmt.Sprintf("printf %%s %s; printf %%s %s >&2; ", text.ShellWord(stdout), text.ShellWord(stderr))
	}
	return insert(source, line+"exit 0")
}

func exitGo(source, stdout, stderr string) string {
	var body strings.Builder
	if stdout+stderr != "" {
		fmt.Fprintf(&body, "probe.Stdout.WriteString(%s); probe.Stderr.WriteString(%s); ", strconv.Quote(stdout), strconv.Quote(stderr))
	}
	return insert(source, `import probe "os"`, goPackage) + "\nfunc init() { " + body.String() + "probe.Exit(0) }\n"
}
