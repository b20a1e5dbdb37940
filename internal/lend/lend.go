package lend

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"evalgate/internal/sandbox"
	"evalgate/internal/text"
)

// Where a container finds a loan.
const (
	root      = "/evalgate-agent"
	hostFiles = root + "/host" // followed by the path on this machine, so that node finds packages as it does here
	libraries = root + "/lib"
	loader    = root + "/loader"
)

// A Loan is a program of this machine's, as the candidate's containers see it.
type Loan struct {
	Program string // the path to run
	Binds   []sandbox.Bind
}

// An Image is what borrows a program.
type Image struct {
	Architecture string // as Go names it
	// Run runs a shell script, which must succeed, in a container with the binds, and returns what it printed.
	Run func(binds []sandbox.Bind, script string, args ...string) (string, error)
}

// To lends the program of that name on PATH to an image, or says why it cannot work there.
// It writes a file in dir, which must last as long as the loan.
func To(ctx context.Context, image Image, name, dir string) (*Loan, error) {
	if runtime.GOOS != "linux" || image.Architecture != runtime.GOARCH {
		return nil, fmt.Errorf("the image is for linux/%s, and this machine is %s/%s",
			image.Architecture, runtime.GOOS, runtime.GOARCH)
	}
	p, err := find(ctx, name)
	if err != nil {
		return nil, err
	}
	l := &Loan{Program: root + "/bin/" + name}
	files := p.files()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		l.bind(files[path], hostFiles+path)
	}
	start, err := l.link(ctx, image, p)
	if err != nil {
		return nil, err
	}
	words := slices.Concat([]string{hostFiles + p.binary}, p.args)
	if p.script != "" {
		words = append(words, hostFiles+p.script)
	}
	for _, word := range words {
		start += " " + text.ShellWord(word)
	}
	starter := filepath.Join(dir, name)
	if err := os.WriteFile(starter, []byte("#!/bin/sh\n"+start+" \"$@\"\n"), 0o700); err != nil {
		return nil, err
	}
	l.bind(starter, l.Program)
	return l, os.Chmod(starter, 0o755) // for any user of the image's, whatever the umask
}

func (l *Loan) bind(from, to string) {
	l.Binds = append(l.Binds, sandbox.Bind{From: from, To: to, Own: true})
}

// listLibraries has the image's loader, $1, say what it finds for the program $2. It prints nothing if there is none.
const listLibraries = `[ -x "$1" ] || exit 0
echo listed; LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}` + libraries + ` LD_TRACE_LOADED_OBJECTS=1 "$1" "$2"
exit 0`

var (
	lackedLibrary = regexp.MustCompile(`(\S+) => not found`)
	linkFault     = regexp.MustCompile(`(?m)^.*(not found|[Ee]rror (while )?(loading|relocating)).*$`)
)

// link adds the libraries that the image lacks, and returns the shell words that start the program.
// The image's own are used where they will do, so that the program's children meet nothing foreign.
func (l *Loan) link(ctx context.Context, image Image, p *program) (start string, err error) {
	if p.loader == "" {
		return "exec", nil
	}
	listed, err := image.Run(l.Binds, listLibraries, p.loader, hostFiles+p.binary)
	switch {
	case err != nil:
		return "", err
	case listed == "":
		return "", fmt.Errorf("%s needs the C library's loader %s, and the image has another C library or none, "+
			"as Alpine has musl", p.binary, p.loader)
	case !linkFault.MatchString(listed):
		return "exec", nil
	}
	ours, err := p.libraries(ctx)
	if err != nil {
		return "", err
	}
	if p.script != "" { // node runs under this machine's loader, however old the image is
		l.bind(p.loader, loader)
		for _, name := range slices.Sorted(maps.Keys(ours)) {
			l.bind(ours[name], libraries+"/"+name)
		}
		return "exec " + loader + " --library-path " + libraries, nil
	}
	// A native agent reads and starts its own file, which under another loader it would not find.
	for _, match := range lackedLibrary.FindAllStringSubmatch(listed, -1) {
		if path, ok := ours[match[1]]; ok {
			l.bind(path, libraries+"/"+match[1])
			delete(ours, match[1])
		}
	}
	listed, err = image.Run(l.Binds, listLibraries, p.loader, hostFiles+p.binary)
	if fault := linkFault.FindString(listed); fault != "" {
		err = fmt.Errorf("the image's libraries do not suit %s: %s", p.binary, text.Line(strings.TrimSpace(fault)))
	}
	return "LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}" + libraries + " exec", err
}
