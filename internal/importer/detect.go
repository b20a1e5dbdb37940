package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"evalgate/internal/text"
)

// sniffBytes is how much of a file's start its format is recognised from.
const sniffBytes = 1 << 20

var zipMagic = []byte("PK\x03\x04")

// commonFormat returns the format that all the files have, unless one is named.
func commonFormat(paths []string, named string) (format string, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return "", err
		}
		if !info.IsDir() && !info.Mode().IsRegular() {
			return "", fmt.Errorf("%s is a pipe or a device; save the results to a file", path)
		}
		abs, _ := filepath.Abs(path) // Stat has found it
		if seen[abs] {
			return "", fmt.Errorf("%s is named twice, which would count its trials twice", path)
		}
		seen[abs] = true
		found := named
		if found == "" && info.IsDir() {
			found = "harbor"
		} else if found == "" {
			if found, err = detect(path); err != nil {
				return "", inFile(path, err)
			}
		}
		if format != "" && found != format {
			return "", fmt.Errorf("%s is %s, but %s is %s; import one format at a time", paths[0], format, path, found)
		}
		format = found
	}
	return format, nil
}

func readHead(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, sniffBytes))
}

func detect(path string) (string, error) {
	head, err := readHead(path)
	if err != nil {
		return "", err
	}
	ext := strings.ToLower(filepath.Ext(path))
	if bytes.HasPrefix(head, zipMagic) {
		if ext == ".xlsx" || ext == ".ods" {
			return "", errors.New("it is a workbook; save the sheet as CSV")
		}
		return "inspect", nil
	}
	if head, err = text.Decode(head); err != nil {
		return "", err
	}
	switch head = bytes.TrimSpace(head); {
	case len(head) == 0:
		return "", errors.New("the file is empty")
	case ext == ".csv" || ext == ".tsv":
		return "csv", nil
	case head[0] == '<':
		return "junit", nil
	case head[0] == '{':
		return detectJSON(head)
	case head[0] == '[':
		return "", errors.New("it is a JSON list; write one object on each line, as jq -c '.[]' does")
	}
	return "csv", nil
}

// detectJSON goes by the first telling key of the first object.
func detectJSON(head []byte) (string, error) {
	decoder := json.NewDecoder(bytes.NewReader(head))
	for _, err := decoder.Token(); err == nil && decoder.More(); err = decoder.Decode(new(json.RawMessage)) {
		key, _ := decoder.Token()
		name, _ := key.(string)
		switch {
		case name == "eval":
			return "inspect", nil
		case name == "evalId" || name == "results":
			return "promptfoo", nil
		case name == "n_total_trials":
			return "harbor", nil
		case name == "schema_version":
			return "", errors.New("it is a report already; compare and baseline update --from take it as it is")
		case columnOf(name) == taskColumn:
			return "jsonl", nil
		}
	}
	return "jsonl", nil
}
