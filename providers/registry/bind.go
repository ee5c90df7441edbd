package registry

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"mcpm/spec/stack"
)

// BoundOffer is an offer with the user's values filled in.
type BoundOffer struct {
	// Program is as in [Offer].
	Program string
	Args    []stack.Text
	// Dropped holds the entry's runtime arguments that mcpm does not pass on, and Unset holds the optional flags without
	// a value that the stack does not set.
	Dropped, Unset []string
	// Env also includes the variables that the stack sets.
	Env map[string]stack.Text
	// Remote and SecretHeaders are set for a remote offer, and the other fields are then empty.
	Remote        *stack.Remote
	SecretHeaders map[string]stack.Text
}

// binder is the state of one call to [Offer.Bind]. It collects all problems, so that the user sees them at once.
type binder struct {
	offer    Offer
	inputs   map[string][]stack.Text
	problems []string
}

// Bind fills a server's inputs and env into the offer. A variable in env overrides the entry's variable of the same
// name. The error has one line of whole sentences for each problem, and quotes none of the user's values. Bind does
// no I/O.
func (o Offer) Bind(inputs map[string][]stack.Text, env map[string]stack.Text) (BoundOffer, error) {
	b := binder{offer: o, inputs: inputs}
	b.checkNames()
	var bound BoundOffer
	if o.Remote != nil {
		bound.Remote, bound.SecretHeaders = b.remote(env)
	} else {
		bound.Args, bound.Unset = b.arguments()
		bound.Program, bound.Dropped, bound.Env = o.Program, o.droppedArguments(), b.environment(env)
	}
	if len(b.problems) > 0 {
		return BoundOffer{}, errors.New(strings.Join(b.problems, "\n"))
	}
	return bound, nil
}

// arguments returns the server's command-line words, and the optional flags without a value that the stack leaves out.
func (b *binder) arguments() (args []stack.Text, unset []string) {
	for _, argument := range b.offer.Arguments {
		switch _, given := b.inputs[argument.Name]; {
		case given || !argument.Bare:
		case argument.Required:
			args = append(args, stack.Literal(argument.Flag))
		default:
			unset = append(unset, argument.Flag)
		}
		for _, value := range b.values(argument) {
			args = append(args, argument.words(value)...)
		}
	}
	return args, unset
}

// words returns the command-line words for one value of the argument.
func (p Parameter) words(value stack.Text) []stack.Text {
	flag := stack.Literal(p.Flag)
	switch {
	case flag == "":
		return []stack.Text{value}
	case strings.HasSuffix(p.Flag, "="):
		return []stack.Text{flag + value}
	case p.Boolean && value == "false":
		return nil
	case p.Boolean && value == "true", value == "":
		return []stack.Text{flag}
	}
	return []stack.Text{flag, value}
}

// environment returns the entry's variables with their values filled in, overridden by the variables in stackEnv.
func (b *binder) environment(stackEnv map[string]stack.Text) map[string]stack.Text {
	env := map[string]stack.Text{}
	for _, variable := range b.offer.passedEnvironment() {
		var values []stack.Text
		switch value, given := stackEnv[variable.Name]; {
		case variable.Value == "" && given:
			b.checkChoice(variable.inputs(inEnv)[0], value)
		case variable.Value == "":
			values = b.orDefault(variable.inputs(inEnv)[0], nil)
		case !given:
			values = b.values(variable)
		}
		if len(values) > 0 {
			env[variable.Name] = values[0]
		}
	}
	maps.Copy(env, stackEnv)
	return env
}

// remote returns the remote with its URL and headers filled in, and separately the headers that refer to a secret. env
// is the stack's env for the server, which must be empty.
func (b *binder) remote(env map[string]stack.Text) (*stack.Remote, map[string]stack.Text) {
	if len(env) > 0 {
		b.reportf("%s is a remote server, which has no environment. Remove env.", b.name())
	}
	remote, headers := stack.Remote{Transport: b.offer.Remote.Transport}, map[string]stack.Text{}
	for _, address := range b.values(b.offer.Remote.URL) {
		remote.URL = address.String()
		if len(address.Refs()) > 0 {
			b.reportf(
				"The URL of %s would hold a secret, and a URL ends up in logs. Use a server that takes it in a header.",
				b.name())
		} else if !isSafeURL(remote.URL) {
			b.reportf("The URL of %s is not a whole https address, or has a space or a password in it. "+
				"Check the inputs that go into %q.", b.name(), b.offer.Remote.URL.Value)
		}
	}
	for _, header := range b.offer.Remote.Headers {
		for _, value := range b.values(header) {
			headers[header.Name] = value
			if strings.ContainsFunc(string(value), unicode.IsControl) {
				b.reportf("The header %q has a control character. Write its value on one line, without tabs.", header.Name)
			}
		}
	}
	return &remote, remote.SetHeaders(headers)
}

// values returns one value for each time that the parameter is to appear.
func (b *binder) values(p Parameter) []stack.Text {
	inputs := p.inputs(inInputs)
	// Once the user gives one of a parameter's variables, all are required. Otherwise the given variable would be
	// silently dropped.
	anyGiven := slices.ContainsFunc(inputs, func(in Input) bool { return len(b.inputs[in.Name]) > 0 })
	// valuesByInput holds the values of each input. complete is false if any input has none.
	valuesByInput, complete := map[string][]stack.Text{}, true
	for _, input := range inputs {
		input.Required = input.Required || anyGiven
		valuesByInput[input.Name] = b.orDefault(input, b.inputs[input.Name])
		complete = complete && len(valuesByInput[input.Name]) > 0
	}
	switch {
	case !complete:
		return nil
	case p.Value == "":
		return valuesByInput[p.Name]
	}
	for _, variable := range p.Variables {
		if variable.Value != "" {
			valuesByInput[variable.Name] = []stack.Text{stack.Literal(variable.Value)}
		}
	}
	return b.fillRows(p.Value, valuesByInput)
}

// fillRows fills the template several times: first with the first value of each variable in columns, then with the
// second, and so on. A variable with a single value uses that value every time.
func (b *binder) fillRows(template string, columns map[string][]stack.Text) []stack.Text {
	count := 1
	for _, column := range columns {
		count = max(count, len(column))
	}
	filled := make([]stack.Text, count)
	for i := range filled {
		row := map[string]stack.Text{}
		for name, column := range columns {
			if len(column) != 1 && len(column) != count {
				b.reportf(
					"The lists that go into %q differ in length. Give each input as many values as the others, or just one.",
					template)
				return nil
			}
			row[name] = column[i%len(column)]
		}
		filled[i] = fillTemplate(template, row)
	}
	return filled
}

// orDefault returns the given values if they are valid, or the input's default if none were given.
func (b *binder) orDefault(input Input, given []stack.Text) []stack.Text {
	switch {
	case len(given) > 0 && b.checkValues(input, given):
		return given
	case len(given) > 0:
		return nil
	case input.Default != "":
		return []stack.Text{stack.Literal(input.Default)}
	case input.Required:
		b.reportMissing(input)
	}
	return nil
}
