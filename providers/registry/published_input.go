package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// publishedInput is an argument, a variable or a header in the format of server.json.
type publishedInput struct {
	Type        string                    `json:"type"`
	Name        string                    `json:"name"`
	ValueHint   string                    `json:"valueHint"`
	Description string                    `json:"description"`
	Placeholder string                    `json:"placeholder"`
	Format      string                    `json:"format"`
	Value       scalar                    `json:"value"`
	Default     scalar                    `json:"default"`
	Choices     []scalar                  `json:"choices"`
	IsRequired  bool                      `json:"isRequired"`
	IsSecret    bool                      `json:"isSecret"`
	IsRepeated  bool                      `json:"isRepeated"`
	Variables   map[string]publishedInput `json:"variables"`
}

// scalar is a string that may be written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsAny(string(data[:1]), "-tf"+digits) {
		*s = scalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

func (in publishedInput) field(name string) Field {
	field := Field{
		Name: name, Description: in.Description, Value: string(in.Value), Default: string(in.Default),
		Boolean: in.Format == "boolean", Required: in.IsRequired, Secret: in.IsSecret,
	}
	for _, choice := range in.Choices {
		field.Choices = append(field.Choices, string(choice))
	}
	return field
}

func (in publishedInput) parameter(name string) Parameter {
	// Secrets are never published, so {key} in a secret's "Bearer {key}" must be a variable even if it is not declared.
	return Parameter{Field: in.field(name), Variables: in.variables(in.IsSecret)}
}

// variables returns the variables that the value uses. It includes undeclared variables only if undeclaredToo is
// true.
func (in publishedInput) variables(undeclaredToo bool) []Field {
	used := map[string]Field{}
	for text, name := range templatePieces(string(in.Value)) {
		variable, declared := in.Variables[name]
		// An undeclared {name} counts as a variable only if it is a plain name and is not a shell's ${name}.
		implied := undeclaredToo && consistsOf(name, letters+digits+"_-") && !strings.HasSuffix(text, "$")
		if name != "" && (declared || implied) {
			variable.IsSecret = variable.IsSecret || !declared && in.IsSecret
			used[name] = variable.field(name)
		}
	}
	return slices.SortedFunc(maps.Values(used), func(a, b Field) int { return cmp.Compare(a.Name, b.Name) })
}

func (in publishedInput) isNamed() bool { return in.Name != "" && in.Type != "positional" }

// argument converts the package's argument at the given position, counted from one.
func (in publishedInput) argument(position int) Parameter {
	name, flag := cmp.Or(in.ValueHint, in.Name, fmt.Sprintf("argument_%d", position)), ""
	if in.isNamed() {
		before, value, joined := strings.Cut(in.Name, "=")
		name, flag = strings.TrimLeft(before, "-"), withDashes(before)
		if joined {
			flag, in.Value = flag+"=", cmp.Or(in.Value, scalar(value))
		}
	} else if in.Value != "" {
		name = ""
	}
	argument := in.parameter(name)
	argument.Flag, argument.Repeated = flag, in.IsRepeated
	argument.Bare = flag != "" && !strings.HasSuffix(flag, "=") && in.takesNoValue()
	return argument
}

// takesNoValue guesses whether a named argument is a flag without a value, which server.json cannot express. Like VS
// Code, it assumes so if nothing describes a value. It also assumes so for a required boolean.
func (in publishedInput) takesNoValue() bool {
	undescribed := in.Description+in.ValueHint+in.Placeholder+in.Format == "" && !in.IsSecret && !in.IsRepeated
	return in.Value+in.Default == "" && len(in.Choices) == 0 && (undescribed || in.Format == "boolean" && in.IsRequired)
}

// withDashes adds a flag's leading dashes, which the schema requires but many records omit.
func withDashes(name string) string {
	switch {
	case strings.HasPrefix(name, "-"):
		return name
	case len(name) == 1:
		return "-" + name
	}
	return "--" + name
}
