package eval

// use is a kind of reference in an expression: var.NAME, path.root or path.home, path.project, or secret.NAME.
type use int

const (
	useVariable use = iota
	usePath
	useProject
	useSecret
	useCount
)

// useRule says which kinds of reference are allowed in an attribute. For each kind it holds "" if the kind is
// allowed, and otherwise the explanation and advice for the user.
type useRule [useCount]string

// allow returns the rule that allows only the given uses.
func allow(uses ...use) useRule {
	r := useRule{
		useVariable: "A variable is one person's choice, so it can be used only in a server's args, env, inputs, cwd " +
			"and enabled, and in a confine's read and write. Write the value itself.",
		usePath: "A path differs between machines, so it can be used only in a command, in args, env, inputs and cwd, " +
			"in a grant, in a client's path and in a variable's value. Write the value itself.",
		useProject: "The folder that the client works in is known only at launch, so it can be used only in a " +
			"server's command, args, env, inputs and cwd, and in a grant. Write path.root instead.",
		useSecret: "A secret can be used only in a server's args, env, inputs, headers and client_secret. " +
			"Pass it to the server there.",
	}
	for _, u := range uses {
		r[u] = ""
	}
	return r
}

// without returns the rule with a use forbidden for the given reason.
func (r useRule) without(u use, why string) useRule {
	r[u] = why
	return r
}
