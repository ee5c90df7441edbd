package credential

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

const minRandomLength = 16

var (
	clientReference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\$[A-Za-z_]\w*|%\w+%|\{(env|file):.*\}|(mcpm:keychain:|op://).*)$`)
	})
	// pairs find a name and what it is given inside a value. Each is run alone, as one pair may stand in another.
	pairs = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(`\$\{(\w+):-([^}]+)\}`),                     // a variable's default
			regexp.MustCompile(`"([\w-]+)"\s*:\s*"([^"]+)"`),               // JSON
			regexp.MustCompile(`\\"([\w-]+)\\"\s*:\s*\\"([^"\\]+)\\"`),     // JSON inside a string
			regexp.MustCompile(`'([\w-]+)'\s*:\s*'([^']+)'`),               // Python's and JavaScript's spelling of it
			regexp.MustCompile(`"([\w-]+)"\s*:\s*(\d{4,})`),                // a number in JSON
			regexp.MustCompile(`([\w-]+)=([^\s;&"']+)`),                    // a query or a connection string
			regexp.MustCompile(`(--[\w-]+) ([^\s"'-][^\s"']*)`),            // an option
			regexp.MustCompile(`(--[\w-]+ |[\w-]+=)["']([^"']+)["']`),      // either, in a shell's quotes
			regexp.MustCompile(`([\w-]+): ((?i:basic |token )?[^\s"',]+)`), // a header
			regexp.MustCompile(`(?i)\b(bearer) ([^\s"',]+)`),
		}
	})
	// passwords find one by where it stands in an address.
	passwords = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(`^[\w.-]+:(\S+)@(?:tcp|unix)\(`), // Go's MySQL driver
			regexp.MustCompile(`jdbc:oracle:\w+:\w+/([^\s@]+)@`),
			regexp.MustCompile(`^[\w$#]+/([^\s@/]+)@(?://)?[\w.-]+:\d{2,5}(?:[/:]|$)`), // Oracle's short form
			regexp.MustCompile(`^[\w.-]+:([^\s@/]+)@[\w.-]+(?::\d{2,5}(?:/|$)|/)`),     // a URL without its scheme
			regexp.MustCompile(`\s-u ?\w+ (?:.* )?-p ?([^\s\d"'-][^\s"']*)`),           // in a shell's line
			regexp.MustCompile(`://[\w.-]*:(\d*[^\d/?\s@][^\s@]*)@`),                   // with a slash that was not escaped
			regexp.MustCompile(`//hooks\.slack\.com/\S*/(\w{20,})`),
		}
	})
	loginName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?i)(^|[^a-z])(auth|cred(ential)?s?|login|(conn|connect|connection)([_-]?str(ing)?)?|dsn)$`)
	})
	// login is a user and a password, as in admin:pw, neo4j/pw or scott/pw@service.
	login = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[\w.@-]+:([^\s/{][^\s{]*)|[\w$#-]+/([^\s/{]+?)(?:@[\w.-]+)?)$`)
	})
	// group is what follows the user in a container's --user.
	group = pattern(`^(\d{1,5}|root|wheel|staff|users?|nogroup|nobody|nonroot|docker|daemon|www-data|node|app\w*)$|^\\`)
	// atCommit ends the address of a repository.
	atCommit = pattern(`[@#][0-9a-f]{7,40}(#.*)?$`)
	// scheme starts the value of an Authorization header.
	scheme = pattern(`^(?i:basic|bearer|token) (\S+)$`)
	// notAPassword is the port or the file that a login's pattern also fits.
	notAPassword = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\d{2,5}([/:].*)?$|^[\d.]+:[\d:]+(/\w+)?$|\.(json|ya?ml|toml|txt|pem|env|db|sqlite3?)$`)
	})
)

// Inline is [In] for a value in a client's file. It knows the clients' own
// references, and looks harder, since what it misses may get committed.
func Inline(name, value string) string {
	candidates := [][2]string{{name, value}}
	for _, pair := range pairs() {
		for _, match := range pair.FindAllStringSubmatch(value, -1) {
			candidates = append(candidates, [2]string{strings.TrimRight(match[1], " ="), match[2]})
		}
	}
	for _, place := range passwords() {
		if match := place.FindStringSubmatch(value); match != nil {
			candidates = append(candidates, [2]string{"password", match[1]})
		}
	}
	candidates = append(candidates, [2]string{"password", passwordInLogin(name, value)})
	for _, candidate := range candidates {
		if found := inline(candidate[0], candidate[1]); found != "" && !clientReference().MatchString(found) {
			return found
		}
	}
	return ""
}

func passwordInLogin(name, value string) string {
	match := login().FindStringSubmatch(value)
	if match == nil || clientReference().MatchString(value) {
		return ""
	}
	password := match[1] + match[2]
	isUsers := (name == "--user" || name == "-u") && match[1] != "" &&
		!group().MatchString(password) && value != password+":"+password
	if (isUsers || loginName().MatchString(name)) && !notAPassword().MatchString(password) {
		return password
	}
	return ""
}

func inline(name, value string) string {
	found := In(name, value)
	switch {
	case found != "":
		return found
	case strings.Contains(value, "://"):
		return keyInURL(value)
	case !isLiteral(value), value == "true", value == "false", isQuantity(name, value):
		return ""
	case namesPassword(name) && strings.LastIndexByte(value, '/') == 0:
		return value // Nobody keeps a password's file in the root folder.
	case isPath(value):
		return ""
	}
	return byName(name, value)
}

// byName judges a literal that is no URL and no path. The less its name says, the more it must look the part.
func byName(name, value string) string {
	looksRandom := isRandom(value, minRandomLength) && !isWords(value)
	switch {
	case namesPassword(name), suggestiveName().MatchString(name) && looksRandom && !fileName().MatchString(value):
		return value
	case strings.EqualFold(name, "bearer") && isRandom(value, minNamedLength):
		return value
	case strings.Contains(strings.ToLower(name), "cookie") && strings.Contains(value, "="):
		return value
	case scheme().MatchString(value) &&
		(suggestiveName().MatchString(name) || isUnreadable(value) && !isWords(strings.Fields(value)[1])):
		return named("authorization", value)
	case describingName().MatchString(name):
		return ""
	case mentioningName().MatchString(name) && looksRandom && !strings.ContainsAny(value, ".:"):
		return value
	}
	return keyAmong(strings.Fields(value))
}

// isPath tells one from a key in base64, of which one in 64 starts with a slash.
func isPath(value string) bool {
	capitals := len(value) - len(strings.Join(strings.FieldsFunc(value, unicode.IsUpper), ""))
	if isRandom(value, 2*minRandomLength) && 5*capitals > len(value) && !strings.ContainsAny(value, `.\_-`) {
		return false
	}
	if rest, rooted := strings.CutPrefix(value, "/"); rooted && isName(rest) && isUnreadable(rest) && !isWords(rest) {
		return false
	}
	return pathStart().MatchString(value) || strings.IndexAny(strings.TrimLeft(value, ".~"), `/\`) == 0
}

// keyInURL finds the key that hosted endpoints keep in a path or as the user's name.
func keyInURL(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	authority, path, _ := strings.Cut(rest, "/")
	if user, _, found := strings.Cut(authority, "@"); found && isLiteral(user) && isRandom(user, minRandomLength) {
		return user
	}
	path, _, _ = strings.Cut(path, "?")
	for segment := range strings.SplitSeq(path, "/") {
		if atCommit().MatchString(segment) {
			continue
		}
		if isLiteral(segment) && isRandom(segment, 2*minRandomLength) && !strings.Contains(segment, ".") &&
			isUnreadable(segment) {
			return segment
		}
	}
	return ""
}

func isRandom(text string, least int) bool {
	return len(text) >= least && strings.ContainsFunc(text, unicode.IsDigit) &&
		strings.ContainsFunc(text, unicode.IsLetter) && !strings.Contains(text, " ")
}
