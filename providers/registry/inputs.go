package registry

import (
	"slices"
	"strings"

	"mcpm/spec/stack"
)

// Input is a value that the user may or must provide.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Env is true if the value belongs in the server's env rather than in its inputs.
	Env bool `json:"env,omitempty"`
	// Required is true if the input has no default and [Offer.Bind] fails without it.
	Required bool     `json:"required,omitempty"`
	Secret   bool     `json:"secret,omitempty"`
	Repeated bool     `json:"repeated,omitempty"`
	Default  string   `json:"default,omitempty"`
	Choices  []string `json:"choices,omitempty"`
}

// placement says which attribute of a server block gives a parameter its value.
type placement int

const (
	inInputs placement = iota
	inEnv
)

// SecretName suggests a valid name for a secret that holds the input.
func (in Input) SecretName() string {
	words := strings.FieldsFunc(strings.ToLower(in.Name), func(r rune) bool {
		return !strings.ContainsRune(letters+digits, r)
	})
	if name := strings.Join(words, "_"); stack.CheckReferenceName(name) == nil {
		return name
	}
	return "token"
}

// Inputs lists the values that the offer asks the user for, in the offer's order and without duplicates.
func (o Offer) Inputs() []Input {
	var inputs []Input
	add := func(parameters []Parameter, place placement) {
		for _, parameter := range parameters {
			for _, input := range parameter.inputs(place) {
				inputs = mergeInput(inputs, input)
			}
		}
	}
	add(o.Arguments, inInputs)
	add(o.passedEnvironment(), inEnv)
	add(o.Remote.parameters(), inInputs)
	return inputs
}

// mergeInput adds next to inputs. If an input with that name is there already, it gets the stricter properties of the
// two.
func mergeInput(inputs []Input, next Input) []Input {
	i := slices.IndexFunc(inputs, func(in Input) bool { return in.Name == next.Name && in.Env == next.Env })
	if i < 0 {
		return append(inputs, next)
	}
	inputs[i].Required = inputs[i].Required || next.Required
	inputs[i].Secret = inputs[i].Secret || next.Secret
	inputs[i].Repeated = inputs[i].Repeated && next.Repeated
	return inputs
}

// inputs returns the values that the user can provide for the parameter: its whole value, or the variables in it. place
// applies only to the whole value.
func (p Parameter) inputs(place placement) []Input {
	if p.Value == "" {
		input := p.input(p.Field)
		input.Env = place == inEnv
		return []Input{input}
	}
	var inputs []Input
	for _, variable := range p.Variables {
		if variable.Value == "" {
			inputs = append(inputs, p.input(variable))
		}
	}
	return inputs
}

// input describes the parameter's own field or one of its variables. A variable inherits the parameter's properties.
func (p Parameter) input(field Field) Input {
	input := Input{
		Name: field.Name, Description: field.Description, Default: field.Default, Choices: field.Choices,
		Required: (field.Required || p.Required) && field.Default == "" && !p.Bare,
		Secret:   field.Secret || p.Secret && len(p.Variables) == 1,
		Repeated: p.Repeated,
	}
	if input.Description == "" {
		input.Description = p.Description
	}
	if field.Boolean && len(field.Choices) == 0 {
		input.Choices = []string{"true", "false"}
	}
	return input
}
