package registry

import (
	"slices"
	"strings"

	"mcpm/providers/oci"
)

// A runner is a program that fetches and starts a package: npx, uvx or docker. needlessOptions lists the words of its
// command line that make no difference under mcpm. valuelessOptions lists other options that take no value.
var (
	needlessOptions = []string{
		"npx", "uvx", "-y", "--yes", "-q", "--quiet", "--silent", "--isolated", "--no-cache", "--refresh",
		"--prefer-online", "--ignore-scripts", "--rm", "--init", "--interactive",
	}
	valuelessOptions = []string{"--offline", "--prefer-offline", "--native-tls", "--no-config", "--no-progress"}
)

// otherRunners lists other programs with which an entry's command line may start a package.
var otherRunners = []string{"python", "python3", "node", "uv", "docker"}

// readRunnerLine reads the arguments that an entry has for npx or uvx as those programs would. Many entries put the
// rest of the command line there too: the package's extras, its program and that program's arguments. The method moves
// these into the offer, and leaves the runner's own options in Ignored. That is safe, because the publisher could pass
// the same words as the package's own arguments.
func (o *Offer) readRunnerLine(line []publishedInput) {
	var options []publishedInput
	var packageSpec string
	for len(line) > 0 && isRunnerWord(line[0].commandLine()) {
		option, value, length := firstOption(line)
		switch namesPackage := option == "--from" || option == "--package" || option == "-p" && o.Kind == KindNPM; {
		case namesPackage && !o.isOwnPackage(value):
			return // The rest of the line is for that other package.
		case namesPackage:
			packageSpec = value
		default:
			options = append(options, line[:length]...)
		}
		line = line[length:]
	}
	if len(line) > 0 {
		switch word := line[0].commandLine(); {
		case packageSpec == "" && o.isOwnPackage(word):
			packageSpec, line = word, line[1:]
		case !o.isProgramOrSubcommand(word, packageSpec != ""):
			options, line = append(options, line...), nil
		case packageSpec != "":
			o.Program, line = word, line[1:]
		}
	}
	arguments := make([]Parameter, len(line))
	for i, argument := range line {
		arguments[i] = argument.argument(len(o.Arguments) + i + 1)
	}
	o.Arguments, o.Ignored = slices.Concat(arguments, o.Arguments), commandLines(options)
	_, afterBracket, _ := strings.Cut(packageSpec, "[")
	extras, _, hasExtras := strings.Cut(afterBracket, "]")
	if hasExtras && o.Kind == KindPyPI && !strings.Contains(o.Package.Source.Name, "[") {
		o.Package.Source.Name += "[" + extras + "]"
	}
}

// isProgramOrSubcommand reports whether the first word after the runner's options is the package's program or
// subcommand. It may instead be a file, the start of another runner's command, or a copy of the package's own
// arguments. packageIsNamed is true if an option such as --from has named the package.
func (o Offer) isProgramOrSubcommand(word string, packageIsNamed bool) bool {
	isCopy := len(o.Arguments) > 0 && o.Arguments[0].Value == word
	return isProgramName(word) && !isCopy && !slices.Contains(otherRunners, word) &&
		(packageIsNamed || word != "run" && !strings.Contains(word, "."))
}

func isProgramName(word string) bool {
	return consistsOf(word, letters+digits+"_-.") && word[0] != '.'
}

// isRunnerWord reports whether a word belongs to the runner's part of a command line: its name or an option.
func isRunnerWord(word string) bool {
	return strings.HasPrefix(word, "-") || word == "npx" || word == "uvx"
}

// firstOption returns the option at the start of a line, its value, and the number of arguments that the two take up.
// An option that mcpm does not know is taken to have a value, so that the value never reaches the server.
func firstOption(line []publishedInput) (option, value string, length int) {
	text := line[0].commandLine()
	if end := strings.IndexAny(text, " ="); end >= 0 {
		return text[:end], text[end+1:], 1
	}
	if len(line) == 1 || slices.Contains(needlessOptions, text) || slices.Contains(valuelessOptions, text) ||
		strings.HasPrefix(line[1].commandLine(), "-") {
		return text, "", 1
	}
	return text, line[1].commandLine(), 2
}

// droppedArguments returns the runtime arguments that mcpm ignores and that the server may need. It leaves out the
// dangerous ones, which [Offer.Hazards] reports.
func (o Offer) droppedArguments() (dropped []string) {
	hazards := o.Hazards()
	for _, argument := range o.Ignored {
		isHazard := func(h Hazard) bool { return strings.Contains(" "+h.Argument+" ", " "+argument+" ") }
		if !o.isNeedless(argument) && !slices.ContainsFunc(hazards, isHazard) {
			dropped = append(dropped, argument)
		}
	}
	return dropped
}

// isNeedless reports whether a runtime argument only asks for what mcpm does anyway.
func (o Offer) isNeedless(argument string) bool {
	word := strings.TrimSuffix(argument, " true")
	image, _ := oci.CutVersion(word)
	return slices.Contains(needlessOptions, word) ||
		o.Kind == KindOCI && (word == "run" || word == "-i" || image == o.Package.Source.Name)
}
