package mcpb

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpm/providers/registry"
	"mcpm/providers/source"
	"mcpm/spec/diag"
	"mcpm/spec/lazy"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// bundleVariable stands for the bundle's own folder in a manifest.
const bundleVariable = "${__dirname}"

var (
	// separators replaces the variables for a path separator with a slash, on Windows too, so that a server's settings
	// are the same on every machine.
	separators      = strings.NewReplacer("${/}", "/", "${pathSeparator}", "/")
	variablePattern = lazy.Regexp(`\$\{([^{}]+)\}`)
	// rootedPath matches a path that starts with a slash, a drive, a tilde or a reference such as ${path.home}.
	rootedPath = lazy.Regexp(`^(?:[/\\~]|[A-Za-z]:|\$\{)`)
	// folderVariables holds the variables that every manifest may use.
	folderVariables = map[string]stack.Text{
		"__dirname": stack.RefBundle.Text(),
		"HOME":      stack.RefHome.Text(),
		"DESKTOP":   stack.RefHome.Text() + "/Desktop",
		"DOCUMENTS": stack.RefHome.Text() + "/Documents",
		"DOWNLOADS": stack.RefHome.Text() + "/Downloads",
	}
)

// Launch says how to start a bundle with the user's values. The bundle must start in its own folder, so that a relative
// path, a Python module or a Node import finds only files that the digest covers.
type Launch struct {
	source.Program
	Args []stack.Text
	Env  map[string]stack.Text
	// Withheld lists the manifest's environment variables that mcpm does not pass on, because they are dangerous.
	Withheld []registry.Hazard
}

// values holds what each variable of a manifest stands for. A setting without a value has an empty list.
type values map[string][]stack.Text

// Bind fills a server's inputs into the manifest's command for an operating system, or into the common command if goos
// is "". The error has one line of whole sentences for each problem, and quotes none of the user's values.
func (m *Manifest) Bind(inputs map[string][]stack.Text, goos string) (Launch, error) {
	cfg := m.configFor(goos)
	program, err := m.program(goos)
	if err != nil {
		problem, advice := remedy.Split(err)
		return Launch{}, source.Diagnosticf("On this system %s. %s", problem, advice)
	}
	known, err := m.values(inputs)
	if err != nil {
		return Launch{}, err
	}
	launch := Launch{Program: program, Env: map[string]stack.Text{}}
	for i, arg := range cfg.Args {
		words := known.fill(arg)
		isFlagValue := i > 0 && strings.HasPrefix(cfg.Args[i-1], "-") && !strings.HasPrefix(arg, "-")
		if len(words) == 0 && isFlagValue && !m.isList(arg) {
			words = []stack.Text{""} // An empty value keeps the flag from taking the next argument.
		}
		launch.Args = append(launch.Args, words...)
	}
	for _, name := range sorted.Keys(cfg.Env) {
		words := known.fill(cfg.Env[name])
		hazard := registry.VariableHazard(name)
		switch {
		case !keyPattern().MatchString(name):
			return Launch{}, source.Diagnosticf("The bundle's variable %.40q has no valid name. Tell its author.", name)
		case len(words) > 1:
			return Launch{}, source.Diagnosticf(
				"The bundle's variable %.40q takes one value, and %.80q is a list. Give that input a single value.",
				name, cfg.Env[name])
		case len(words) == 0: // The variable uses a setting that has no value, so it is left out.
		case hazard != "" && !isOwnSearchPath(name, words[0]):
			launch.Withheld = append(launch.Withheld, registry.Hazard{Argument: name, Why: hazard})
		default:
			launch.Env[name] = words[0]
		}
	}
	return launch, nil
}

// isList reports whether an argument is exactly the variable of a setting that takes a list.
func (m *Manifest) isList(arg string) bool {
	return m.UserConfig[strings.TrimSuffix(strings.TrimPrefix(arg, "${user_config."), "}")].Multiple
}

// isOwnSearchPath reports whether a variable only tells the runtime where the bundle keeps its dependencies.
func isOwnSearchPath(name string, value stack.Text) bool {
	isOutside := func(folder string) bool {
		relative := strings.TrimPrefix(folder+"/", string(stack.RefBundle.Text())+"/")
		return strings.Contains(relative, "$") || !fs.ValidPath(cleanPath(relative))
	}
	return (name == "PYTHONPATH" || name == "NODE_PATH") &&
		!slices.ContainsFunc(strings.Split(strings.ReplaceAll(string(value), ";", ":"), ":"), isOutside)
}

// values checks the inputs, and returns the value of each variable. A setting that has no input gets its default.
func (m *Manifest) values(inputs map[string][]stack.Text) (values, error) {
	builtIn := values{}
	for name, folder := range folderVariables {
		builtIn[name] = []stack.Text{folder}
	}
	known, names := maps.Clone(builtIn), sorted.Keys(m.UserConfig)
	var problems []string
	for _, name := range sorted.Keys(inputs) {
		if !slices.Contains(names, name) {
			problems = append(problems, fmt.Sprintf("The bundle has no input %q. %s", name,
				diag.DidYouMean(name, names, fmt.Sprintf("It takes %q.", names))))
		}
	}
	for _, name := range names {
		setting, given := m.UserConfig[name], inputs[name]
		if problem := setting.problemWith(name, given); problem != "" {
			problems = append(problems, fmt.Sprintf("The input %q %s.", name, problem))
		}
		var chosen []stack.Text
		for _, value := range given {
			if setting.IsPath() {
				value = fromStackFolder(value)
			}
			chosen = append(chosen, value)
		}
		if len(given) == 0 {
			for _, text := range setting.Default {
				chosen = append(chosen, builtIn.fill(text)...)
			}
		}
		known["user_config."+name] = chosen
	}
	if len(problems) > 0 {
		return nil, errors.New(strings.Join(problems, "\n"))
	}
	return known, nil
}

// fromStackFolder makes a relative path start at the stack's folder, as a grant's path does.
func fromStackFolder(path stack.Text) stack.Text {
	if path == "" || rootedPath().MatchString(string(path)) {
		return path
	}
	return stack.RefRoot.Text() + "/" + path
}

// problemWith returns what is wrong with the given values, or "".
func (s Setting) problemWith(name string, given []stack.Text) string {
	secret := registry.Input{Name: name}.SecretName()
	isMissing := len(given) == 0 && s.mustBeGiven()
	isPlainText := len(given) > 0 && len(stack.SecretsIn(given)) == 0
	switch {
	case s.Sensitive && (isMissing || isPlainText):
		return fmt.Sprintf("needs a secret. Declare secret %q {} and write inputs = { %q = secret.%[1]s }", secret, name)
	case isMissing:
		return fmt.Sprintf(`is required. Write inputs = { %q = "..." }`, name)
	case len(given) > 1 && !s.Multiple:
		return "takes one value, not a list"
	}
	for _, value := range given {
		isKnownNow := len(value.Refs()) == 0 // A secret or a path gets its value only at launch.
		if problem := s.typeProblem(value.String()); problem != "" && isKnownNow {
			return problem
		}
	}
	return ""
}

// typeProblem returns why a value does not fit the setting's type or range, or "".
func (s Setting) typeProblem(value string) string {
	switch number, err := strconv.ParseFloat(value, 64); {
	case s.Type == "boolean" && value != "true" && value != "false":
		return "takes true or false"
	case s.Type != "number": // Any text is a valid string or path.
	case err != nil:
		return "takes a number"
	case s.Min != nil && number < *s.Min:
		return fmt.Sprintf("must be at least %g", *s.Min)
	case s.Max != nil && number > *s.Max:
		return fmt.Sprintf("must be at most %g", *s.Max)
	}
	return ""
}

// fill replaces the variables in a template. It returns one text for each value of the first variable that is a list,
// and no text if a variable has no value. Everything else stays literal, so that a manifest cannot name a secret.
func (v values) fill(template string) []stack.Text {
	template = separators.Replace(template)
	filled, copied := []stack.Text{""}, 0
	for _, match := range variablePattern().FindAllStringSubmatchIndex(template, -1) {
		choices, known := v[template[match[2]:match[3]]]
		if !known {
			continue
		}
		if len(filled) > 1 {
			choices = choices[:min(len(choices), 1)]
		}
		var next []stack.Text
		for _, start := range filled {
			for _, choice := range choices {
				next = append(next, start+stack.Literal(template[copied:match[0]])+choice)
			}
		}
		filled, copied = next, match[1]
	}
	for i := range filled {
		filled[i] += stack.Literal(template[copied:])
	}
	return filled
}
