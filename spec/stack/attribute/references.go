package attribute

// Kind is a kind of reference in an expression.
type Kind int

const (
	// Variable is var.NAME.
	Variable Kind = iota
	// Path is path.root or path.home.
	Path
	// Project is path.project.
	Project
	// Secret is secret.NAME.
	Secret
	// KindCount is the number of kinds.
	KindCount
)

// Rule says which kinds of reference are allowed in an attribute. For each kind it holds "" if the kind is
// allowed, and otherwise the explanation and advice for the user.
type Rule [KindCount]string

// Allow returns the rule that allows only the given kinds of reference.
func Allow(kinds ...Kind) Rule {
	rule := Rule{
		Variable: "A variable is one person's choice, so it can be used only in a server's args, env, inputs, cwd " +
			"and enabled, and in a confine's read and write. Write the value itself.",
		Path: "A path differs between machines, so it can be used only in a command, in args, env, inputs and cwd, " +
			"in a grant, in a client's path and in a variable's value. Write the value itself.",
		Project: "The folder that the client works in is known only at launch, so it can be used only in a " +
			"server's command, args, env, inputs and cwd, and in a grant. Write path.root instead.",
		Secret: "A secret can be used only in a server's args, env, inputs, headers and client_secret. " +
			"Pass it to the server there.",
	}
	for _, kind := range kinds {
		rule[kind] = ""
	}
	return rule
}

// Without returns the rule with one kind of reference forbidden for the given reason.
func (rule Rule) Without(kind Kind, why string) Rule {
	rule[kind] = why
	return rule
}
