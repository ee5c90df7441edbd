// Package placeholder invents values for the secrets of a server that is only asked for its tools.
//
// Many servers check the form of a secret before they list anything. A placeholder therefore has the form that the
// secret's names and description suggest. It gives access to nothing, and its hosts are under .invalid.
package placeholder

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpm/spec/lazy"
)

// Request describes a value that a server needs.
type Request struct {
	// Names lists the variables and options that carry the value, and then its name in the stack.
	Names       []string
	Description string
	// Server holds the names of the server and its package, which often name the service.
	Server string
	// Complaint is the output of a start that failed, which may say what form the server expected.
	Complaint string
	// Dir is the folder for a value that is a path.
	Dir string
}

// Plain returns a placeholder with no particular form. Each round of a capture gets a different one.
func Plain(round int) string { return fmt.Sprintf("mcpm-placeholder-%c", 'a'+round) }

// Value returns a placeholder in the form that the request suggests. It differs from round to round, so that a tool
// definition which quotes any part of it is noticed.
func (r Request) Value(round int) string {
	digits := r.digits(round)
	host := Plain(round) + ".invalid"
	switch r.Form() {
	case URL:
		if scheme := r.scheme(); scheme != "https" {
			return connectionString(scheme, host, digits, round)
		}
		return "https://" + host
	case Host:
		return host
	case Port:
		return strconv.Itoa(49731 + round)
	case Email:
		return "user-" + digits[:8] + "@" + host
	case Path:
		return filepath.Join(r.Dir, digits[:12]+".json")
	case JSON:
		return fmt.Sprintf(`{"placeholder":%q}`, digits[:32])
	case UUID:
		return fmt.Sprintf("%s-%s-4%s-8%s-%s", digits[:8], digits[8:12], digits[12:15], digits[15:18], digits[18:30])
	case Token:
	}
	return r.token(digits)
}

// digits returns hexadecimal digits, which pass most checks of a token's alphabet.
func (r Request) digits(round int) string {
	var digits string
	for len(digits) < maxLength {
		sum := sha256.Sum256(fmt.Append(nil, r.Names, round, len(digits)))
		digits += hex.EncodeToString(sum[:])
	}
	return digits
}

func connectionString(scheme, host, digits string, round int) string {
	database := "db" + digits[:8]
	if strings.HasPrefix(scheme, "redis") {
		database = strconv.Itoa(round) // Redis numbers its databases.
	}
	return fmt.Sprintf("%s://user%s:%s@%s/%s", scheme, digits[8:16], digits[16:40], host, database)
}

// These patterns find what a description or an error says about a value's scheme, prefix and length.
var (
	statedScheme = lazy.Regexp(`\b([a-z][a-z0-9+]{1,19})://`)
	statedPrefix = lazy.Regexp("(?i:(?:start|begin)(?:s|n?ing)? with|prefix(?:ed with| is|:)?) +" +
		"(?:[\"'`]([A-Za-z][\\w.-]{0,19})[\"'`]|([A-Za-z][\\w.-]{0,18}[_-]|[A-Z]{2,6}\\b))" +
		`|\b([A-Za-z][\w-]{0,18}[_-])(?:\*|\.\.\.|…|xxx|XXX)`)
	statedLength = lazy.Regexp(`(?i)\b(\d{1,3})[ -](?:hex\w*[ -])?(?:characters?|chars)\b`)
)

// scheme returns the scheme of a URL.
func (r Request) scheme() string {
	if scheme := cmp.Or(databaseScheme(r.Complaint), databaseScheme(r.Description)); scheme != "" {
		return scheme
	}
	names := words(r.Names...)
	isDatabase := slices.ContainsFunc(names, func(word string) bool { return slices.Contains(databaseWords, word) })
	// The server's name says only which database it is, since that server may also take the URL of an API.
	sources := [][]string{names, words(r.Description)}
	if isDatabase || !slices.Contains(names, "api") {
		sources = append(sources, words(r.Server))
	}
	for _, source := range sources {
		for _, word := range source {
			if scheme := databaseSchemes[word]; scheme != "" {
				return scheme
			}
		}
	}
	if isDatabase {
		return "postgresql"
	}
	return "https"
}

// databaseScheme returns the first scheme in a text that can start a connection string. A text's web links are
// usually to documentation.
func databaseScheme(text string) string {
	for _, match := range statedScheme().FindAllStringSubmatch(text, -1) {
		if !slices.Contains([]string{"http", "https", "file", "protocol", "scheme"}, match[1]) {
			return match[1]
		}
	}
	return ""
}

// token builds a token from digits. A prefix or a length that the description or the server states overrides the known
// format.
func (r Request) token(digits string) string {
	format := knownFormat(words(r.Names...), words(r.Server))
	for _, text := range []string{r.Description, r.Complaint} {
		if match := statedPrefix().FindStringSubmatch(text); match != nil {
			if prefix := cmp.Or(match[1:]...); !strings.HasPrefix(format.prefix, prefix) {
				format = tokenFormat{prefix: prefix, length: defaultLength}
			}
		}
		if match := statedLength().FindStringSubmatch(text); match != nil {
			total, _ := strconv.Atoi(match[1]) // The pattern has only digits.
			format.length = min(max(total-len(format.prefix), minLength), maxLength)
		}
	}
	if format.isWebToken {
		encode := base64.RawURLEncoding.EncodeToString
		return format.prefix + encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." +
			encode(fmt.Appendf(nil, `{"sub":%q}`, digits[:16])) + "." + digits[16:59]
	}
	return format.prefix + digits[:format.length]
}
