package outputs

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Piped returns the files that programs such as tee, further down a pipeline
// from these streams, have open for writing. It finds none without /proc.
func Piped(streams ...io.Writer) (paths []string) {
	var pipes []fs.FileInfo
	for _, stream := range streams {
		if f, ok := stream.(*os.File); ok {
			if info, err := f.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
				pipes = append(pipes, info)
			}
		}
	}
	if pipes == nil {
		return nil
	}
	readers := pipeReaders()
	for ; len(pipes) > 0; pipes = pipes[1:] {
		for dir, input := range readers {
			if os.SameFile(input, pipes[0]) {
				delete(readers, dir)
				files, further := writtenBy(dir)
				paths = append(paths, files...)
				pipes = append(pipes, further...)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// pipeReaders returns the pipes that are some process's standard input, by the folder of its descriptors.
func pipeReaders() map[string]fs.FileInfo {
	readers := map[string]fs.FileInfo{}
	processes, _ := os.ReadDir("/proc")
	for _, p := range processes {
		dir := filepath.Join("/proc", p.Name(), "fd")
		if info, err := os.Stat(dir + "/0"); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			readers[dir] = info
		}
	}
	return readers
}

// writtenBy returns the files that a process writes to, and its standard output if that is a pipe.
func writtenBy(dir string) (files []string, pipes []fs.FileInfo) {
	descriptors, _ := os.ReadDir(dir) // the process may have ended
	for _, d := range descriptors {
		name := filepath.Join(dir, d.Name())
		link, err := d.Info()
		if err != nil || link.Mode()&0o200 == 0 { // the link's mode says how it was opened
			continue
		}
		info, statErr := os.Stat(name)
		path, linkErr := os.Readlink(name)
		switch {
		case statErr != nil || linkErr != nil:
		case info.Mode().IsRegular():
			files = append(files, path)
		case info.Mode()&fs.ModeNamedPipe != 0 && d.Name() == "1":
			pipes = append(pipes, info)
		}
	}
	return files, pipes
}
