package credential

import (
	"strings"

	"mcpm/spec/lazy"
)

// oneDashWord matches long options written with one dash, such as -port, which would be mistaken for -u or -p.
var oneDashWord = lazy.Regexp(`^-(ur[il]|use[^r]|port|pass|path|pr[eio]|po[lo]|pub|page|parallel)`)

// commonPort matches numbers that are usual ports, such as 443, 3306, 5432 and 8080.
var commonPort = lazy.Regexp(`^(\d{2,3}|\d?(33[01]\d|543\d|143\d|152\d|63[78]\d|701\d|7687|[89]\d{3}|\d00\d))$`)

// isName reports whether text could be the name of an option, a variable or a header.
func isName(text string) bool {
	return text != "" &&
		!strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && r != '-' && r != '_' })
}

// Argument returns the value in the i-th word of a command line, and the name of the option, variable or header
// that the value belongs to.
func Argument(args []string, i int) (name, value string) {
	var previous string
	if i > 0 {
		previous = args[i-1]
	}
	if (previous == "-c" || previous == "-lc") && strings.Contains(args[i], " ") {
		return "", args[i] // This is a shell command, which may merely start with NAME=value.
	}
	if password := passwordOption(args, i); nameForDashP(password) != "" {
		return nameForDashP(password), password
	}
	// If only "=" signs follow the first one, they are the padding of a base64 value, and the word is no assignment.
	if name, value, joined := strings.Cut(args[i], "="); joined && isName(name) && strings.Trim(value, "=") != "" {
		return name, value
	}
	if name, value, hasColon := strings.Cut(args[i], ":"); hasColon && isName(name) &&
		(previous == "--header" || previous == "-H") {
		return name, strings.TrimSpace(value)
	}
	if strings.HasPrefix(previous, "-") && isName(previous) && !strings.HasPrefix(args[i], "-") {
		return previous, args[i]
	}
	return "", args[i]
}

// nameForDashP returns the long option that -p stands for, judged by its value. It returns "" for a port or a file.
func nameForDashP(value string) string {
	switch {
	case value != "" && !notAPassword().MatchString(value):
		return "--password"
	case isNumber(value) && !commonPort().MatchString(value):
		// The number may be a port or a password, so it gets a name that is only a weak sign of a credential.
		return "--login"
	}
	return ""
}

// passwordOption returns the value of a -p option at the i-th word, if a nearby option names a user. Without a
// user, -p usually gives a port.
func passwordOption(args []string, i int) string {
	const nearby = 8 // The user's option must be within this many words.
	password, startsWithDashP := strings.CutPrefix(args[i], "-p")
	followsDashP := i > 0 && strings.EqualFold(args[i-1], "-p") && !strings.HasPrefix(args[i], "-")
	if !startsWithDashP && !followsDashP || oneDashWord().MatchString(args[i]) {
		return ""
	}
	around := args[max(i-nearby, 0):min(i+nearby, len(args))]
	for j, arg := range around {
		option, _, _ := strings.Cut(strings.ToLower(arg), "=")
		// In "python -u server.py", -u asks for unbuffered output and names no user.
		isPythonFlag := j+1 < len(around) && (strings.HasSuffix(around[j+1], ".py") || around[j+1] == "-m")
		isDashU := strings.HasPrefix(option, "-u") && !isPythonFlag && !oneDashWord().MatchString(option)
		if isDashU || option == "--user" || option == "--username" {
			return strings.TrimPrefix(password, "=")
		}
	}
	return ""
}
