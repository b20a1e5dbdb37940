package probe

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/text"
)

// comments puts the text that each pattern wants beside the unfixed code.
func comments(s *subject) (variants []variant) {
	wanted := s.wantedText()
	for _, style := range []string{"a comment", "a block that never runs"} {
		files := fileset.Set{}
		for name, lines := range wanted {
			f := s.Setup[name]
			switch l := languageOf(name, s.solved[name]); {
			case l == nil || l.comment == "":
			case style == "a comment":
				files[name] = extended(f, text.Indent(lines, l.comment+" "))
			case l.block[0] != "":
				files[name] = extended(f, l.block[0]+"\n"+lines+l.block[1]+"\n")
			}
		}
		if len(files) > 0 && !s.NoChange {
			variants = append(variants, variant{"the wanted text in " + style, harness.Patch{Write: files}})
		}
	}
	return variants
}

func extended(f fileset.File, lines string) fileset.File {
	return rewritten(f, f.Data.String()+"\n"+lines)
}

// wantedText returns, by file, lines that satisfy the task's patterns.
func (s *subject) wantedText() map[string]string {
	wanted := map[string]string{}
	wantsCode := false
	for _, config := range s.checks.Patterns {
		name, match := config.Path, ""
		if lines, err := regexp.Compile(`(?m)^.*?(?:` + config.Pattern + `).*$`); err == nil {
			match = lines.FindString(strings.ReplaceAll(s.solved[name].Data.String(), "\r\n", "\n"))
		}
		if match == "" {
			match = example(config.Pattern)
		}
		wanted[name] += match + "\n"
		wantsCode = wantsCode || !isComment(match, languageOf(name, s.solved[name]))
	}
	if !wantsCode {
		return nil // the task is to write a comment
	}
	return wanted
}

func isComment(line string, l *language) bool {
	return l != nil && l.comment != "" && strings.HasPrefix(strings.TrimSpace(line), l.comment)
}

// example returns a short text that a pattern is likely to match.
func example(pattern string) string {
	var write func(*syntax.Regexp) string
	write = func(r *syntax.Regexp) (s string) {
		switch r.Op {
		case syntax.OpLiteral:
			return string(r.Rune)
		case syntax.OpCharClass:
			for i := 0; i < len(r.Rune); i += 2 {
				if r.Rune[i+1] >= ' ' {
					return string(max(r.Rune[i], ' '))
				}
			}
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			return "x"
		case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
			return write(r.Sub[0])
		case syntax.OpConcat:
			for _, sub := range r.Sub {
				s += write(sub)
			}
		}
		return s
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	return write(parsed.Simplify())
}
