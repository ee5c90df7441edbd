package registry

import (
	"cmp"
	"slices"
	"strings"
)

// splitRuntimeArguments turns each "-e NAME[=value]" into a variable, and returns the other arguments.
func splitRuntimeArguments(arguments []publishedInput) (variables, others []publishedInput) {
	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		text := argument.commandLine()
		// Entries often write the flag and its value as two positional arguments, which are joined here.
		if (text == "-e" || text == "--env") && i+1 < len(arguments) && !arguments[i+1].isNamed() {
			i++
			argument = arguments[i]
			text += " " + argument.commandLine()
			argument.Type, argument.Value = "positional", scalar(text)
		}
		if name, value, ok := cutAssignment(text); ok {
			argument.Name, argument.Value, argument.Default = name, scalar(value), ""
			variables = append(variables, argument)
		} else if text != "" {
			others = append(others, argument)
		}
	}
	return variables, others
}

func commandLines(arguments []publishedInput) (lines []string) {
	for _, argument := range arguments {
		lines = append(lines, argument.commandLine())
	}
	return lines
}

// commandLine returns the argument as it would appear on a command line. Values for the user to fill in stay in braces.
func (in publishedInput) commandLine() string {
	value := string(cmp.Or(in.Value, in.Default))
	if value == "" && in.ValueHint != "" {
		value = "{" + in.ValueHint + "}"
	}
	if in.isNamed() {
		value = withDashes(in.Name) + " " + value
	}
	return strings.TrimSpace(value)
}

// cutAssignment splits an argument of the form "-e NAME[=value]" or "--env NAME[=value]". ok is false for any other.
func cutAssignment(argument string) (name, value string, ok bool) {
	flags := []string{"-e ", "--env ", "--env="}
	i := slices.IndexFunc(flags, func(flag string) bool { return strings.HasPrefix(argument, flag) })
	if i < 0 {
		return "", "", false
	}
	name, value, _ = strings.Cut(argument[len(flags[i]):], "=")
	return name, value, isEnvName(name)
}
