package credential

import (
	"regexp"
	"strings"
	"sync"
)

// Programs that write long options with one dash have words that start as -u and -p do.
var oneDashWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-(ur[il]|use[^r]|port|pass|path|pr[eio]|po[lo]|pub|page|parallel)`)
})

var usualPort = pattern(`^(\d{2,3}|\d?(33[01]\d|543\d|143\d|152\d|63[78]\d|701\d|7687|[89]\d{3}|\d00\d))$`)

func isName(text string) bool {
	return text != "" &&
		!strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && r != '-' && r != '_' })
}

// Argument splits the i-th word of a command line into its value and the name
// that an option, a variable or a header gives it.
func Argument(args []string, i int) (name, value string) {
	var before string
	if i > 0 {
		before = args[i-1]
	}
	if (before == "-c" || before == "-lc") && strings.Contains(args[i], " ") {
		return "", args[i] // A shell's line, of which a variable is only the start.
	}
	if password := passwordOption(args, i); optionName(password) != "" {
		return optionName(password), password
	}
	if name, value, joined := strings.Cut(args[i], "="); joined && isName(name) && strings.Trim(value, "=") != "" {
		return name, value
	}
	if name, value, header := strings.Cut(args[i], ":"); header && isName(name) &&
		(before == "--header" || before == "-H") {
		return name, strings.TrimSpace(value)
	}
	if strings.HasPrefix(before, "-") && isName(before) && !strings.HasPrefix(args[i], "-") {
		return before, args[i]
	}
	return "", args[i]
}

// optionName says what -p stands for, or returns "" for a port or a file.
func optionName(given string) string {
	switch {
	case given != "" && !notAPassword().MatchString(given):
		return "--password"
	case isNumber(given) && !usualPort().MatchString(given):
		return "--login" // It may be either, and this name leaves it in doubt.
	}
	return ""
}

// passwordOption returns what -p gives at the i-th word, if an option nearby names a user. Otherwise -p is mostly a
// port.
func passwordOption(args []string, i int) string {
	const nearby = 8
	password, joined := strings.CutPrefix(args[i], "-p")
	follows := i > 0 && strings.EqualFold(args[i-1], "-p") && !strings.HasPrefix(args[i], "-")
	if !joined && !follows || oneDashWord().MatchString(args[i]) {
		return ""
	}
	around := args[max(i-nearby, 0):min(i+nearby, len(args))]
	for at, arg := range around {
		option, _, _ := strings.Cut(strings.ToLower(arg), "=")
		isPythons := at+1 < len(around) && (strings.HasSuffix(around[at+1], ".py") || around[at+1] == "-m")
		isShort := strings.HasPrefix(option, "-u") && !isPythons && !oneDashWord().MatchString(option)
		if isShort || option == "--user" || option == "--username" {
			return strings.TrimPrefix(password, "=")
		}
	}
	return ""
}
