package scaffold

import (
	"io/fs"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"evalgate/schema"
)

// Schemas joins the embedded schemas, with their comments, into one CUE file.
func Schemas() ([]byte, error) {
	names, err := fs.Glob(schema.Sources, "*.cue")
	if err != nil {
		return nil, err
	}
	imports, imported := &ast.ImportDecl{}, map[string]bool{}
	joined := &ast.File{Decls: []ast.Decl{&ast.Package{Name: ast.NewIdent("evalgate")}, imports}}
	for _, name := range names {
		source, err := schema.Sources.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(name, source, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for spec := range file.ImportSpecs() {
			if !imported[spec.Path.Value] {
				imports.Specs, imported[spec.Path.Value] = append(imports.Specs, spec), true
			}
		}
		joined.Decls = append(joined.Decls, file.Decls[len(file.Preamble()):]...)
	}
	ast.SetRelPos(imports, token.NewSection)
	return format.Node(joined)
}
