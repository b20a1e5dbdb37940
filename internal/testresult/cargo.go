package testresult

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

var (
	cargoTarget  = regexp.MustCompile(`^ +(?:Running (?:unittests )?(.+) \(.*\)|Doc-tests .*)$`)
	cargoStart   = regexp.MustCompile(`^running \d+ tests?$`)
	cargoTest    = regexp.MustCompile(`test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)`)
	cargoDocTest = regexp.MustCompile(`^(.+?) - (.*?) ?\(line \d+\)$`)
	cargoSection = regexp.MustCompile(`^---- (.+) stdout ----$`)
	cargoSummary = regexp.MustCompile(`^test result: \w+\. (\d+) passed; (\d+) failed;`)
)

// DocTests is the Suite of Rust's documentation tests.
const DocTests = "doc-tests"

// A cargoBinary is the run of one test program.
type cargoBinary struct {
	file    string
	cases   []Case
	at      map[string]int // by the name printed
	closing bool           // the tests have ended, and the failures are being shown
	section string         // the test whose output is being shown
	outputs map[string]*excerpt
	rest    excerpt // what belongs to no test
}

// Cargo reads what `cargo test` prints. With standard error mixed in, each
// test has its file. A test counts only if its program reached its summary.
func Cargo(r io.Reader) ([]Case, error) {
	var cases []Case
	var b cargoBinary
	running, started := false, false
	in := newLines(r)
	for in.next(len(cases) + len(b.cases)) {
		target, summary := cargoTarget.FindStringSubmatch(in.text), cargoSummary.FindStringSubmatch(in.text)
		switch {
		case target != nil && !b.closing:
			if running {
				cases = append(cases, b.broken("it ended before its tests did")...)
			}
			b, running = cargoBinary{file: target[1]}, false
		case !running && cargoStart.MatchString(in.text):
			b.at, b.outputs = map[string]int{}, map[string]*excerpt{}
			running, started = true, true
		case running && summary != nil:
			cases = append(cases, b.finish(summary)...)
			b, running = cargoBinary{}, false
		case running:
			b.read(in.text)
		}
	}
	switch {
	case in.err != nil:
		return nil, in.err
	case !started:
		return nil, errors.New("it shows no run of `cargo test`")
	case running:
		cases = append(cases, b.broken("it ended before its tests did")...)
	}
	return numberCopies(cases), nil
}

func (b *cargoBinary) read(line string) {
	test, section := cargoTest.FindStringSubmatch(line), cargoSection.FindStringSubmatch(line)
	listed, isListed := b.at[strings.TrimPrefix(line, "    ")]
	switch {
	case line == "failures:":
		b.closing, b.section = true, ""
	case !b.closing && test != nil:
		b.add(test[1], test[2])
	case b.closing && section != nil:
		b.section = section[1]
		b.outputs[b.section] = &excerpt{}
	case b.section != "":
		b.outputs[b.section].add(line + "\n")
	case b.closing && isListed: // a child process's output can part a test from its FAILED
		b.cases[listed].Status = Failed
	default:
		b.rest.add(line + "\n")
	}
}

func (b *cargoBinary) add(name, result string) {
	c := Case{File: b.file, Name: name, Status: Passed}
	if doc := cargoDocTest.FindStringSubmatch(name); doc != nil {
		// The line is left out, since any edit above the example moves it.
		c.Suite, c.File, c.Name = DocTests, doc[1], strings.TrimSpace(doc[1]+" - "+doc[2])
	} else if i := strings.LastIndex(name, "::"); i >= 0 {
		c.Class, c.Name = strings.ReplaceAll(name[:i], "::", "."), name[i+2:]
	}
	if strings.HasPrefix(result, "FAILED") {
		c.Status = Failed
	} else if strings.HasPrefix(result, "ignored") {
		c.Status, c.Message = Skipped, result
	}
	b.at[name] = len(b.cases)
	b.cases = append(b.cases, c)
}

// finish returns the tests, having checked them against a match of cargoSummary.
func (b *cargoBinary) finish(summary []string) []Case {
	for name, output := range b.outputs {
		if i, ok := b.at[name]; ok {
			b.cases[i].Message = strings.TrimSpace(output.String())
		}
	}
	counts := map[Status]int{}
	for _, c := range b.cases {
		counts[c.Status]++
	}
	if strconv.Itoa(counts[Passed]) != summary[1] || strconv.Itoa(counts[Failed]) != summary[2] {
		return b.broken("its tests do not add up to its summary")
	}
	return b.cases
}

// broken returns the tests so far, and a failure of the program as a whole.
func (b *cargoBinary) broken(why string) []Case {
	message := strings.TrimSpace(why + "\n" + b.rest.String())
	return append(b.cases, Case{File: b.file, Name: cmp.Or(b.file, "cargo test"), Status: Errored, Message: message})
}
