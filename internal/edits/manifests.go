package edits

import (
	"bytes"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// cargoTests is the part of a Cargo.toml that says which tests are built and how they run.
type cargoTests struct {
	Package struct{ Autotests *bool }
	Lib     cargoTarget
	Bin     []cargoTarget
	Test    []any

	Workspace struct {
		Members, Exclude []string
		DefaultMembers   []string `toml:"default-members"`
	}
}

type cargoTarget struct{ Test, Doctest, Harness *bool }

func cargoSettings(data []byte) any {
	var file cargoTests
	if toml.Unmarshal(data, &file) != nil {
		return string(data)
	}
	file.Bin = slices.DeleteFunc(file.Bin, func(t cargoTarget) bool { return t == cargoTarget{} })
	if len(file.Bin) == 0 {
		file.Bin = nil
	}
	return file
}

// An element is a part of a pom.xml.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

var (
	// mavenInert is what cannot reach the tests: what the project is, needs and is compiled with.
	mavenInert    = regexp.MustCompile(`^/(name|description|version|url|dependencies|dependencyManagement)$`)
	mavenProperty = regexp.MustCompile(`(?i)^/properties/.*(test|skip|surefire|groups|argline)`)
)

// mavenSettings returns the values in a pom.xml that can decide which tests run, and how.
func mavenSettings(data []byte) any {
	var project element
	if xml.NewDecoder(bytes.NewReader(data)).Decode(&project) != nil {
		return string(data)
	}
	return project.settings("")
}

func (e element) settings(at string) []string {
	switch {
	case mavenInert.MatchString(at), strings.HasPrefix(at, "/properties/") && !mavenProperty.MatchString(at):
		return nil
	case e.isPlainCompiler():
		return nil
	}
	var values []string
	if text := strings.TrimSpace(e.Text); text != "" {
		values = append(values, at+"="+text)
	}
	for _, child := range e.Children {
		values = append(values, child.settings(at+"/"+child.XMLName.Local)...)
	}
	return values
}

var compilerVersion = regexp.MustCompile(
	`^/(groupId|artifactId|version|configuration/(source|target|release|encoding))=`)

// isPlainCompiler reports whether e is the compiler's plugin, and sets no more than versions.
func (e element) isPlainCompiler() bool {
	isCompiler := func(child element) bool { return strings.TrimSpace(child.Text) == "maven-compiler-plugin" }
	if e.XMLName.Local != "plugin" || !slices.ContainsFunc(e.Children, isCompiler) {
		return false
	}
	for _, child := range e.Children {
		for _, value := range child.settings("/compiler/" + child.XMLName.Local) {
			if !compilerVersion.MatchString(strings.TrimPrefix(value, "/compiler")) {
				return false
			}
		}
	}
	return true
}

var viteTestKey = regexp.MustCompile(`(?s)\btest['"]?\s*[:,}].*`)

// viteSettings returns a Vite configuration from where Vitest's part begins.
func viteSettings(data []byte) any { return string(viteTestKey.Find(data)) }
