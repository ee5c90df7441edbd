package credential

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"mcpm/spec/lazy"
)

// minRandomLength is the length of the shortest random text that counts as a credential if its name hints at one.
const minRandomLength = 16

var (
	// clientReference matches the ways in which clients refer to a secret, such as $TOKEN, %TOKEN% and {env:TOKEN}.
	clientReference = lazy.Regexp(`^(\$[A-Za-z_]\w*|%\w+%|\{(env|file):.*\}|(mcpm:keychain:|op://).*)$`)
	// pairPatterns match a name and its value inside a larger value. Each pattern is run separately, because one pair
	// can be nested in another.
	pairPatterns = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(`\$\{(\w+):-([^}]+)\}`),                     // a variable's default
			regexp.MustCompile(`"([\w-]+)"\s*:\s*"([^"]+)"`),               // JSON
			regexp.MustCompile(`\\"([\w-]+)\\"\s*:\s*\\"([^"\\]+)\\"`),     // JSON inside a string
			regexp.MustCompile(`'([\w-]+)'\s*:\s*'([^']+)'`),               // a Python or JavaScript object
			regexp.MustCompile(`"([\w-]+)"\s*:\s*(\d{4,})`),                // a number in JSON
			regexp.MustCompile(`([\w-]+)=([^\s;&"']+)`),                    // a query or a connection string
			regexp.MustCompile(`(--[\w-]+) ([^\s"'-][^\s"']*)`),            // an option
			regexp.MustCompile(`(--[\w-]+ |[\w-]+=)["']([^"']+)["']`),      // an option or assignment in shell quotes
			regexp.MustCompile(`([\w-]+): ((?i:basic |token )?[^\s"',]+)`), // a header
			regexp.MustCompile(`(?i)\b(bearer) ([^\s"',]+)`),
		}
	})
	// passwordPatterns find a password by its position in an address or a command.
	passwordPatterns = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(`^[\w.-]+:(\S+)@(?:tcp|unix)\(`), // Go's MySQL driver
			regexp.MustCompile(`jdbc:oracle:\w+:\w+/([^\s@]+)@`),
			regexp.MustCompile(`^[\w$#]+/([^\s@/]+)@(?://)?[\w.-]+:\d{2,5}(?:[/:]|$)`), // Oracle's short form
			regexp.MustCompile(`^[\w.-]+:([^\s@/]+)@[\w.-]+(?::\d{2,5}(?:/|$)|/)`),     // a URL without its scheme
			regexp.MustCompile(`\s-u ?\w+ (?:.* )?-p ?([^\s\d"'-][^\s"']*)`),           // -u USER -p PASSWORD in a command
			regexp.MustCompile(`://[\w.-]*:(\d*[^\d/?\s@][^\s@]*)@`),                   // a password with an unescaped slash
			regexp.MustCompile(`//hooks\.slack\.com/\S*/(\w{20,})`),
		}
	})
	// loginName matches a name whose value may hold a user and a password together, such as DB_AUTH.
	loginName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?i)(^|[^a-z])(auth|cred(ential)?s?|login|(conn|connect|connection)([_-]?str(ing)?)?|dsn)$`)
	})
	// userAndPassword matches a user name with a password, as in admin:pw, neo4j/pw or scott/pw@service.
	userAndPassword = lazy.Regexp(`^(?:[\w.@-]+:([^\s/{][^\s{]*)|[\w$#-]+/([^\s/{]+?)(?:@[\w.-]+)?)$`)
	// groupName matches the group in a container's --user USER:GROUP.
	groupName = lazy.Regexp(
		`^(\d{1,5}|root|wheel|staff|users?|nogroup|nobody|nonroot|docker|daemon|www-data|node|app\w*)$|^\\`)
	// commitSuffix matches the commit at the end of a repository's address.
	commitSuffix = lazy.Regexp(`[@#][0-9a-f]{7,40}(#.*)?$`)
	// authScheme matches the value of an Authorization header.
	authScheme = lazy.Regexp(`^(?i:basic|bearer|token) (\S+)$`)
	// notAPassword matches the ports and file names that would otherwise be taken for a password.
	notAPassword = lazy.Regexp(`^\d{2,5}([/:].*)?$|^[\d.]+:[\d:]+(/\w+)?$|\.(json|ya?ml|toml|txt|pem|env|db|sqlite3?)$`)
)

// Inline is like [In] for a value in a client's file. It recognises the clients' own references, and it searches
// more thoroughly, because a credential that it misses may get committed.
func Inline(name, value string) string {
	// Each candidate is a name and a value.
	candidates := [][2]string{{name, value}}
	for _, pair := range pairPatterns() {
		for _, match := range pair.FindAllStringSubmatch(value, -1) {
			candidates = append(candidates, [2]string{strings.TrimRight(match[1], " ="), match[2]})
		}
	}
	for _, passwordPattern := range passwordPatterns() {
		if match := passwordPattern.FindStringSubmatch(value); match != nil {
			candidates = append(candidates, [2]string{"password", match[1]})
		}
	}
	candidates = append(candidates, [2]string{"password", passwordInLogin(name, value)})
	for _, candidate := range candidates {
		if found := inPair(candidate[0], candidate[1]); found != "" && !clientReference().MatchString(found) {
			return found
		}
	}
	return ""
}

// passwordInLogin returns the password in a value such as admin:pw, if the name says that the value is a login.
func passwordInLogin(name, value string) string {
	match := userAndPassword().FindStringSubmatch(value)
	if match == nil || clientReference().MatchString(value) {
		return ""
	}
	password := match[1] + match[2]
	// "--user A:B" is a login, unless B is a group, as it is for a container. A user's own group repeats the name.
	isUserOption := (name == "--user" || name == "-u") && match[1] != "" &&
		!groupName().MatchString(password) && value != password+":"+password
	if (isUserOption || loginName().MatchString(name)) && !notAPassword().MatchString(password) {
		return password
	}
	return ""
}

// inPair is the part of [Inline] that checks one name and its value.
func inPair(name, value string) string {
	found := In(name, value)
	switch {
	case found != "":
		return found
	case strings.Contains(value, "://"):
		return keyInURL(value)
	case !isLiteral(value), value == "true", value == "false", isQuantity(name, value):
		return ""
	case namesPassword(name) && strings.LastIndexByte(value, '/') == 0:
		return value // This is a password that starts with a slash, since nobody keeps a password file in the root folder.
	case isPath(value):
		return ""
	}
	return findByName(name, value)
}

// findByName checks a literal that is neither a URL nor a path. The less the name suggests a credential, the more
// the value must look like one.
func findByName(name, value string) string {
	looksRandom := isRandom(value, minRandomLength) && !looksLikeWords(value)
	switch {
	case namesPassword(name), suggestiveName().MatchString(name) && looksRandom && !fileName().MatchString(value):
		return value
	case strings.EqualFold(name, "bearer") && isRandom(value, minNamedLength):
		return value
	case strings.Contains(strings.ToLower(name), "cookie") && strings.Contains(value, "="):
		return value
	case authScheme().MatchString(value) &&
		(suggestiveName().MatchString(name) || hasRandomPart(value) && !looksLikeWords(strings.Fields(value)[1])):
		return underSensitiveName("authorization", value)
	case describingName().MatchString(name):
		return ""
	case weakHintName().MatchString(name) && looksRandom && !strings.ContainsAny(value, ".:"):
		return value
	}
	return firstKey(strings.Fields(value))
}

// isPath reports whether value is a path. It does not mistake a base64 key that starts with a slash for a path.
func isPath(value string) bool {
	hasManyCapitals := countRunes(value, unicode.IsUpper) > len(value)/5
	if isRandom(value, 2*minRandomLength) && hasManyCapitals && !strings.ContainsAny(value, `.\_-`) {
		return false
	}
	// One random word after a slash is a key too.
	afterSlash, rooted := strings.CutPrefix(value, "/")
	if rooted && isName(afterSlash) && hasRandomPart(afterSlash) && !looksLikeWords(afterSlash) {
		return false
	}
	return pathStart().MatchString(value) || strings.IndexAny(strings.TrimLeft(value, ".~"), `/\`) == 0
}

// keyInURL finds a key in a URL's path or user name, where some hosted endpoints put it.
func keyInURL(address string) string {
	_, afterScheme, _ := strings.Cut(address, "://")
	authority, path, _ := strings.Cut(afterScheme, "/")
	if user, _, found := strings.Cut(authority, "@"); found && isLiteral(user) && isRandom(user, minRandomLength) {
		return user
	}
	path, _, _ = strings.Cut(path, "?")
	for segment := range strings.SplitSeq(path, "/") {
		if commitSuffix().MatchString(segment) {
			continue
		}
		if isLiteral(segment) && isRandom(segment, 2*minRandomLength) && !strings.Contains(segment, ".") &&
			hasRandomPart(segment) {
			return segment
		}
	}
	return ""
}

// isRandom reports whether text is one word of at least minLength bytes that mixes letters and digits.
func isRandom(text string, minLength int) bool {
	return len(text) >= minLength && strings.ContainsFunc(text, unicode.IsDigit) &&
		strings.ContainsFunc(text, unicode.IsLetter) && !strings.Contains(text, " ")
}
