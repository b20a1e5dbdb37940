// Package lend makes a program of this machine's work in an image that lacks
// it: a native program, or an npm package's together with node. It decides what
// to mount and how to start it, and leaves running containers to its caller.
package lend

import (
	"bufio"
	"context"
	"debug/elf"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"
)

// A program is an installed one, and what it needs of this machine.
type program struct {
	binary   string            // the native program: itself, or node
	args     []string          // node's options
	script   string            // what node runs; "" for a native program
	packages map[string]string // the folders of its npm package and what that depends on, by where node looks
	loader   string            // binary's dynamic loader; "" if it is static
}

var nodeLine = regexp.MustCompile(`^#!.*[/ ]node(?:js)?(\s.*)?$`)

func find(ctx context.Context, name string) (*program, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, fmt.Errorf("%s is not on this machine's PATH", name)
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	p := &program{binary: path, packages: map[string]string{}}
	home := packageOf(path)
	p.addPackage(home)
	if match := nodeLine.FindStringSubmatch(firstLine(path)); match != nil && home != "" {
		// node itself knows where it is, behind a version manager's shim too.
		node, err := exec.CommandContext(ctx, "node", "--print", "process.execPath").Output()
		if err != nil {
			return nil, fmt.Errorf("%s needs node: %w", path, err)
		}
		p.binary, p.args, p.script = strings.TrimSpace(string(node)), strings.Fields(match[1]), path
	}
	p.loader, err = loaderOf(p.binary)
	return p, err
}

func firstLine(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _ := bufio.NewReader(io.LimitReader(f, 256)).ReadString('\n')
	return strings.TrimSpace(line)
}

func loaderOf(binary string) (string, error) {
	f, err := elf.Open(binary)
	if err != nil {
		return "", fmt.Errorf("%s is neither a Linux program nor a Node script that npm installed", binary)
	}
	defer f.Close()
	for _, segment := range f.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}

var inPackage = regexp.MustCompile(`^(.*/node_modules/(?:@[^/]+/)?[^/]+)/`)

// packageOf returns the folder of the installed npm package that holds a file, or "".
func packageOf(file string) string {
	match := inPackage.FindStringSubmatch(file)
	if match == nil {
		return ""
	}
	return match[1]
}

// addPackage adds a package and those that it depends on, and reports whether there is one at dir.
// The rest of node_modules stays out, as does a link to a project's own folder, which may hold answers.
func (p *program) addPackage(dir string) bool {
	if _, added := p.packages[dir]; added {
		return true
	}
	source, err := filepath.EvalSymlinks(dir)
	if dir == "" || err != nil || packageOf(source+"/") != source {
		return false
	}
	p.packages[dir] = source
	var manifest struct{ Dependencies, OptionalDependencies, PeerDependencies map[string]string }
	data, _ := os.ReadFile(filepath.Join(source, "package.json"))
	_ = json.Unmarshal(data, &manifest) // without one it depends on nothing
	for _, names := range []map[string]string{
		manifest.Dependencies, manifest.OptionalDependencies, manifest.PeerDependencies,
	} {
		for name := range names {
			from := source
			for from != "/" && !p.addPackage(filepath.Join(from, "node_modules", name)) {
				from = filepath.Dir(from)
			}
		}
	}
	return true
}

// files returns what is to be mounted, by its path on this machine, less what lies inside the rest.
func (p *program) files() map[string]string {
	all := map[string]string{p.binary: p.binary}
	maps.Copy(all, p.packages)
	outer := fileset.Outermost(slices.Collect(maps.Keys(all)))
	maps.DeleteFunc(all, func(path, _ string) bool { return !slices.Contains(outer, path) })
	return all
}

var foundLibrary = regexp.MustCompile(`(?m)^\s*([^\s/]+) => (/.*) \(0x`)

// lateLibraries are parts of glibc that are loaded while a program runs, for an add-on or to look a name up.
var lateLibraries = []string{"libutil.so.1", "librt.so.1", "libresolv.so.2", "libnss_dns.so.2", "libnss_files.so.2"}

// libraries returns the paths of the shared libraries that the program has on this machine, by name.
func (p *program) libraries(ctx context.Context) (map[string]string, error) {
	out, err := exec.CommandContext(ctx, p.loader, "--list", p.binary).Output()
	if err != nil {
		return nil, fmt.Errorf("list the libraries of %s: %w", p.binary, err)
	}
	paths := map[string]string{}
	for _, match := range foundLibrary.FindAllStringSubmatch(string(out), -1) {
		paths[match[1]] = match[2]
	}
	for _, name := range lateLibraries {
		path := filepath.Join(filepath.Dir(paths["libc.so.6"]), name)
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
			paths[name] = path
		}
	}
	return paths, nil
}
