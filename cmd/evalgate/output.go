package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"evalgate/internal/conceal"
	"evalgate/internal/load"
	"evalgate/internal/render"
	"evalgate/internal/reportfile"
	"evalgate/internal/runner"
	"evalgate/schema"
)

// A choice is a flag whose value is one of a few names.
type choice struct {
	value *string
	names []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(s string) error {
	if !slices.Contains(c.names, s) {
		return fmt.Errorf("want one of %s", strings.Join(c.names, ", "))
	}
	*c.value = s
	return nil
}

func (a *app) formatFlag(cmd *cobra.Command, names ...string) {
	a.format = "table"
	cmd.Flags().Var(choice{&a.format, names}, "format", "print as `FORMAT`: "+strings.Join(names, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// resultFlags adds the flags of a command that prints a report or a decision.
func (a *app) resultFlags(cmd *cobra.Command) {
	a.formatFlag(cmd, formatNames()...)
	var specs []string
	cmd.Flags().StringArrayVar(&specs, "output", nil, "also write a file: `FORMAT=PATH` (repeatable)")
	cmd.Flags().BoolVar(&a.public, "public", false, "withhold uncommitted answers in every format")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		a.outputs, err = prepareOutputs(specs)
		return err
	}
}

// wantsReport reports whether more is asked for than a table or JSON on standard output.
func (a *app) wantsReport() bool {
	return a.outputs != nil || a.format != "table" && a.format != "json"
}

func formatNames() []string { return slices.Sorted(maps.Keys(render.Formats)) }

// An outputFile is one --output. Its path is relative to the working directory, whatever -C says.
type outputFile struct{ format, path string }

// prepareOutputs checks each --output and makes its folder. It returns them with JSON first.
func prepareOutputs(specs []string) ([]outputFile, error) {
	var first, rest []outputFile
	seen := map[string]bool{}
	for _, spec := range specs {
		format, path, _ := strings.Cut(spec, "=")
		abs, err := filepath.Abs(path)
		switch {
		case err != nil:
			return nil, err
		case path == "" || path == "-":
			return nil, fmt.Errorf("--output %q names no file; write FORMAT=PATH, as in junit=report.xml, or print with --format", spec)
		case render.Formats[format] == nil:
			return nil, fmt.Errorf("--output %q: the format must be one of %s", spec, strings.Join(formatNames(), ", "))
		case seen[abs]:
			return nil, fmt.Errorf("--output names %q twice; give each format a file of its own", path)
		case format == "json":
			first = append(first, outputFile{format, path})
		default:
			rest = append(rest, outputFile{format, path})
		}
		seen[abs] = true
	}
	files := slices.Concat(first, rest)
	for _, f := range files {
		if err := f.prepare(); err != nil {
			return nil, fmt.Errorf("--output %s=%s: %w; choose a path that can be written", f.format, f.path, err)
		}
	}
	return files, nil
}

// inPlace reports whether the path is a link, a pipe or a device, which a rename would replace.
func (f outputFile) inPlace() bool {
	info, err := os.Lstat(f.path)
	return err == nil && !info.Mode().IsRegular()
}

// prepare makes the file's folder and tries it, leaving the file itself alone.
func (f outputFile) prepare() error {
	if info, err := os.Stat(f.path); err == nil && info.IsDir() || strings.HasSuffix(f.path, "/") {
		return errors.New("that is a folder")
	}
	if f.inPlace() {
		return unix.Access(f.path, unix.W_OK)
	}
	dir := filepath.Dir(f.path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	trial, err := renameio.NewPendingFile(f.path, renameio.WithTempDir(dir))
	if err != nil {
		return err
	}
	return trial.Cleanup()
}

// write leaves the file as it was unless the whole view can be drawn.
func (f outputFile) write(v render.View) error {
	var data bytes.Buffer
	if err := render.Draw(&data, f.format, v); err != nil {
		return err
	}
	if f.inPlace() {
		return os.WriteFile(f.path, data.Bytes(), 0o644)
	}
	return renameio.WriteFile(f.path, data.Bytes(), 0o644, renameio.WithTempDir(filepath.Dir(f.path)))
}

// printResult writes a report or a decision to each --output, and prints it.
func (a *app) printResult(result runner.Result) error { return a.printAgainst(result, nil) }

// printAgainst is printResult for a decision against old; nil stands for the
// baseline version that the decision names. One output's failure stops no other.
func (a *app) printAgainst(result runner.Result, old *schema.Report) error {
	a.noteNext(result.CutShort)
	if a.shard != nil {
		if err := a.shard.Seal(); err != nil {
			return err
		}
	}
	published := func(f outputFile) bool { return render.IsPublished(f.format) }
	if a.public || render.IsPublished(a.format) || slices.ContainsFunc(a.outputs, published) {
		a.markConfidential(result)
	}
	views := a.views(result, old)
	viewFor := func(format string) render.View {
		v := views(format)
		if a.shard != nil {
			v.JSON = shardJSON(a.shard, result)
		}
		if a.public {
			return v.Public()
		}
		return v
	}
	var errs []error
	for _, f := range a.outputs {
		if err := f.write(viewFor(f.format)); err != nil {
			errs = append(errs, fmt.Errorf("--output %s=%s: %w", f.format, f.path, err))
		}
	}
	// Last, since a closed pipe ends the process.
	draw := func() error { return render.Draw(a.stdout, a.format, viewFor(a.format)) }
	if a.shard != nil && a.format == "table" {
		return errors.Join(append(errs, a.shardTable(draw))...)
	}
	return errors.Join(append(errs, draw())...)
}

// markConfidential looks into a result that does not say where its answers came
// from, as an older one does not. If its suite is here and does not load, it may be for want of them.
func (a *app) markConfidential(result runner.Result) {
	if _, err := load.FindRoot(a.dir); err != nil {
		return
	}
	conceal.Mark(context.Background(), func() *schema.Suite {
		suite, _ := a.loadSuite()
		return suite
	}, result.Report, result.Decision)
}

// printValue prints any other result, as JSON or through table.
func printValue[T any](a *app, value T, table func(io.Writer, T) error) error {
	if a.format == "json" {
		return reportfile.WriteJSON(a.stdout, value)
	}
	return table(a.stdout, value)
}
