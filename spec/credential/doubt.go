package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var (
	// settingName is given what a server's results are likely to repeat, and what opens nothing.
	settingName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(user|email|host|port|region|zone|profile|project|tenant|account|org(anization)?|team|` +
			`workspace|repo(sitory)?|owner|bucket|database|(^|[^a-z])db|schema|cluster|context|namespace|index|collection|` +
			`channel|domain|instance|warehouse|role|device|image|mode|type|method|level|format|lang(uage)?|locale|encoding|` +
			`from|with|package|python|platform)s?$`)
	})
	connectionName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^a-z])(dsn|webhook|conn(ection)?(_?str(ing)?)?|` +
			`(database|db|postgres(ql)?|pg|mysql|mongo(db)?|redis|amqp|webhook)_?(url|uri))$`)
	})
	// ordinary is a package with its version, an e-mail address, or a file's or a host's name.
	ordinary = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\w@/.-]+@([~^v]?\d\d?(\.[\w.-]+)?|\d+\.[\w.-]+|latest|next|sha256:\w+)$|` +
			`^[\w@/\\.:+-]+\.[a-z]\w{0,7}(:\d+)?(/[\w/.:-]*)?$|^[A-Za-z]:[\\/]`)
	})
)

// Named reports whether a name is one that credentials are given.
func Named(name string) bool {
	const sample = "a1b2c3d4e5f6g7h8"
	return inline(name, sample) != "" || loginName().MatchString(name) || connectionName().MatchString(name)
}

// Possible is [Inline] for a value in a file that was never shared. It also
// returns whatever might be a credential, since a mistake would publish it.
func Possible(name, value string) string {
	if found := Inline(name, value); found != "" || describingName().MatchString(name) || settingName().MatchString(name) {
		return found
	}
	if strings.Contains(value, "://") || strings.ContainsAny(value, ` "`) {
		return possibleInside(value)
	}
	if !isLiteral(value) || isPath(value) || clientReference().MatchString(value) || ordinary().MatchString(value) {
		return ""
	}
	inner, given, assigns := strings.Cut(value, "=")
	switch {
	case assigns && isName(inner) && strings.Trim(given, "=") != "":
		return possibleInside(value)
	case strings.HasPrefix(value, "-"):
		return ""
	case isUnreadable(value), Named(name) && isMoreThanAWord(value):
		return value
	}
	return ""
}

// possibleInside looks at each named value in a text, and at the segments of a URL's path.
func possibleInside(text string) string {
	for _, pair := range pairs() {
		for _, match := range pair.FindAllStringSubmatch(text, -1) {
			name, value := strings.TrimRight(match[1], " ="), match[2]
			isSetting := describingName().MatchString(name) || settingName().MatchString(name)
			isOneWord := isLiteral(value) && !strings.ContainsAny(value, `/\ `)
			if !isSetting && isOneWord && !ordinary().MatchString(value) && isUnreadable(value) {
				return value
			}
		}
	}
	_, address, _ := strings.Cut(text, "://")
	address, _, _ = strings.Cut(address, "?")
	for _, segment := range strings.Split(address, "/")[1:] {
		if isLiteral(segment) && isRandom(segment, minRandomLength) && !ordinary().MatchString(segment) && isUnreadable(segment) {
			return segment
		}
	}
	return ""
}

// isUnreadable reports whether a value is something other than words, numbers and versions.
func isUnreadable(value string) bool {
	const shortest = 7
	if len(value) < shortest {
		return false
	}
	if strings.ContainsAny(value, "!#%&@$") && strings.ContainsFunc(value, unicode.IsLetter) && strings.IndexAny(value, "@$#%") != 0 {
		return true
	}
	return slices.ContainsFunc(alphanumericParts(value), func(part string) bool {
		isSize := count(part, unicode.IsLetter) < 3 && len(part) < 12 // As in 1920x1080.
		return isRandom(part, shortest) && !isSize && !strings.HasPrefix(part, "python")
	})
}

// isMoreThanAWord is false for a value such as created_at, which a name such as SORT_KEY is given.
func isMoreThanAWord(value string) bool {
	return isRandom(value, 1) || len(value) >= minNamedLength && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz_-") != ""
}
