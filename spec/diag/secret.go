package diag

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpm/spec/lazy"
)

const (
	// sensitiveName is a pattern for the rest of a name, from a word that hints at a credential.
	sensitiveName = `(?:token|secret|passw|pwd|key|auth|credential|cookie)[\w-]*`
	openingQuote  = `["'“”‘’]?`
)

// The patterns are compiled on first use, so a command that reports no problem does not compile them.
var (
	// reference matches ${NAME}, secret.NAME, var.NAME and path.NAME, which name a value without showing it.
	reference = lazy.Regexp(`(?i)(?:(?:bearer|basic) )?\$\{[\w.:-]*\}|\b(?:secret|var|path)\.[\w-]+`)
	// credential matches text that may be a credential. NUL stands for a reference that has been removed from the
	// line.
	credential = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)` + strings.Join([]string{
			sensitiveName + `["']?\s*[=:,]\s*` + openingQuote + `[^\s"'\x00]`,
			`--[\w-]*` + sensitiveName + ` +[^\s\x00]`,
			`(?:bearer|basic) +[^\s\x00]`,
			`://[^\s/"]*@`,
			`://[^\s"]*\?[^\s"]*=[^\x00]`,
			`\b(?:gh[pousr]_|github_pat_|glpat-|sk-|xox[a-z]-|npm_|AKIA)[\w-]{8}`,
		}, "|"))
	})
	// longWord matches a word that is long enough to be a key.
	longWord = lazy.Regexp(`[A-Za-z0-9+]{20,}`)
)

// mayHoldSecret reports whether a line assigns to a sensitive name, has a URL with a password or a query, or has a
// random-looking word. A diagnostic gives such a line's number but not its text. When in doubt it reports true, because
// diagnostics end up in CI logs.
func mayHoldSecret(line string) bool {
	line = reference().ReplaceAllLiteralString(line, "\x00")
	hasDigit := func(word string) bool { return strings.ContainsAny(word, "0123456789") }
	return credential().MatchString(line) || slices.ContainsFunc(longWord().FindAllString(line, -1), hasDigit)
}
