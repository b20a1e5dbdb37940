package verify

import (
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// cueData returns JSON values as CUE, with each whole number spelt by spell.
func cueData(value any, spell func(digits string) ast.Expr) ast.Expr {
	switch v := value.(type) {
	case map[string]any:
		fields := &ast.StructLit{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			fields.Elts = append(fields.Elts, &ast.Field{Label: ast.NewString(key), Value: cueData(v[key], spell)})
		}
		return fields
	case []any:
		items := &ast.ListLit{}
		for _, item := range v {
			items.Elts = append(items.Elts, cueData(item, spell))
		}
		return items
	case json.Number:
		if digits, ok := wholeNumber(string(v)); ok {
			return spell(digits)
		}
		if vastExponent.MatchString(string(v)) {
			return cueNumber(token.FLOAT, vastExponent.ReplaceAllString(string(v), "e${1}9999"))
		}
		return cueNumber(token.FLOAT, string(v))
	case string:
		return ast.NewString(v)
	case bool:
		return ast.NewBool(v)
	}
	return ast.NewNull()
}

// vastExponent matches an exponent that is too costly to multiply out, and may be more than CUE can hold.
var vastExponent = regexp.MustCompile(`[eE]([-+]?)0*[1-9]\d{4,}$`)

// wholeNumber returns a decimal number as an integer's digits, if it is whole.
func wholeNumber(number string) (digits string, ok bool) {
	if !strings.ContainsAny(number, ".eE") {
		return number, true
	}
	if vastExponent.MatchString(number) {
		return "", false
	}
	exact, ok := new(big.Rat).SetString(number)
	if !ok || !exact.IsInt() {
		return "", false
	}
	return exact.Num().String(), true
}

func asInt(digits string) ast.Expr { return cueNumber(token.INT, digits) }

// asIntOrFloat is a whole number that meets a float too. It is slower than asInt.
func asIntOrFloat(digits string) ast.Expr {
	return ast.NewBinExpr(token.OR, &ast.UnaryExpr{Op: token.MUL, X: asInt(digits)}, cueNumber(token.FLOAT, digits+".0"))
}

func cueNumber(kind token.Token, number string) ast.Expr {
	if magnitude, negative := strings.CutPrefix(number, "-"); negative {
		return &ast.UnaryExpr{Op: token.SUB, X: ast.NewLit(kind, magnitude)}
	}
	return ast.NewLit(kind, number)
}
