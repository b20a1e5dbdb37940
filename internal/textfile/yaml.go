package textfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// yamlVersion matches the directive for YAML 1.2, which the parser reads but refuses by name.
var yamlVersion = regexp.MustCompile(`(?m)^(%YAML[ \t]+1\.)2(.*\s+(?:[%#].*\s+)*---)`)

// YAML returns the top node of each document in data.
func YAML(data []byte) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(yamlVersion.ReplaceAll(data, []byte("${1}1$2"))))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
}
