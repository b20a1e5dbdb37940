package prose

import (
	"math/big"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Number is one as it stands in a text.
type Number struct {
	Text  string
	Value *big.Rat // nil for figures with no one reading, such as 3,14 or 1.2.3
}

const figures = `(?:\d+(?:[.,/:]\d+)*|\.\d+)(?:[eE][-+]?\d+)?`

var (
	numeral = regexp.MustCompile(`(-?)(?:\\?\p{Sc} ?)?(` + figures + `)`)
	alone   = regexp.MustCompile(`^[-+]?(?:\p{Sc} ?)?-?` + figures + `\.? ?[%\p{Sc}]?$`)
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?$`)
	decimal = regexp.MustCompile(`^[\d.]+(?:[eE][-+]?\d{1,3})?$`)

	texFraction = regexp.MustCompile(`\\[dt]?frac\{(-?\d+)\}\{(\d+)\}`)
	thinGroup   = regexp.MustCompile(`(\d)(?:[\x{2009}\x{202f}]|\\,|\{,\})(\d)`)
)

// LastNumber returns the last number in s. Figures in a name (H2O, COVID-19) or an exponent (m^2) are not one.
func LastNumber(s string) (n Number, found bool) {
	s = strings.Map(asciiDigit, plain(s))
	s = texFraction.ReplaceAllString(thinGroup.ReplaceAllString(s, "$1,$2"), "$1/$2")
	for from := 0; ; {
		at := numeral.FindStringSubmatchIndex(s[from:])
		if at == nil {
			return n, found
		}
		before, _ := utf8.DecodeLastRuneInString(s[:from+at[0]])
		sign := s[from+at[2] : from+at[3]]
		digits := s[from+at[4] : from+at[5]]
		attached := at[4] == at[3] // no currency lies between
		from += at[1]
		switch {
		case digits[0] == '.' && (before == '.' || unicode.IsLetter(before)): // the stop ends a sentence
			digits = digits[1:]
		case attached && (before == '^' || unicode.Is(unicode.Latin, before)):
			continue
		case unicode.IsDigit(before) || before == '-': // a range or a dash
			sign = ""
		}
		n = Number{Text: sign + digits, Value: valueOf(digits)}
		found = true
		if sign != "" && n.Value != nil {
			n.Value.Neg(n.Value)
		}
	}
}

// ParseNumber reads a text that is one number, as a spreadsheet would show it. It returns nil for any other.
func ParseNumber(s string) *big.Rat {
	s = strings.Map(asciiDigit, Normal(thinGroup.ReplaceAllString(s, "$1,$2")))
	if !alone.MatchString(s) {
		return nil
	}
	n, _ := LastNumber(s)
	return n.Value
}

func valueOf(digits string) *big.Rat {
	above, below, isFraction := strings.Cut(digits, "/")
	value := decimalOf(above)
	if !isFraction || value == nil {
		return value
	}
	divisor := decimalOf(below)
	if divisor == nil || divisor.Sign() == 0 {
		return nil
	}
	return value.Quo(value, divisor)
}

func decimalOf(digits string) *big.Rat {
	if grouped.MatchString(digits) {
		digits = strings.ReplaceAll(digits, ",", "")
	}
	const mostDigits = 1000
	if len(digits) > mostDigits || !decimal.MatchString(digits) {
		return nil
	}
	value, _ := new(big.Rat).SetString(digits)
	return value
}

// asciiDigit maps a digit of any script, each of which Unicode lists in runs of ten from zero.
func asciiDigit(r rune) rune {
	switch {
	case r == '٫':
		return '.'
	case r == '٬':
		return ','
	case r < utf8.RuneSelf || !unicode.IsDigit(r):
		return r
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}
