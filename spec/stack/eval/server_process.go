package eval

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

// useManagedLaunch is the advice for a setting that a direct server cannot have.
const useManagedLaunch = `Set launch = "mcpm" on this server`

// decodeProcess evaluates the command, arguments and environment of a local server.
func (e *evaluator) decodeProcess(server *stack.Server, attrs hclsyntax.Attributes) {
	commandRule := attribute.Allow(attribute.Path, attribute.Project)
	valueRule := attribute.Allow(attribute.Path, attribute.Project, attribute.Variable, attribute.Secret)
	if server.Launch == stack.LaunchDirect {
		e.checkDirect(attrs)
		commandRule, valueRule = e.restrictDirect(commandRule, server), e.restrictDirect(valueRule, server)
	}
	server.Command = e.Command(attrs["command"], commandRule)
	server.Args, _ = e.TextList(attrs["args"], valueRule)
	server.Inputs = e.inputs(attrs["inputs"], valueRule)
	server.Cwd = e.Path(attrs["cwd"], attribute.Allow(attribute.Path, attribute.Project, attribute.Variable))
	server.Env = e.TextMap(attrs["env"], valueRule)
	for _, name := range sorted.Keys(server.Env) {
		if !stack.IsEnvName(name) {
			e.Fail(attribute.KeyRange(attrs["env"], name), "Invalid environment variable name",
				"Use letters, digits and _, and do not start with a digit.")
		}
	}
	server.PassEnv = e.variableNames(attrs["pass_env"])
	server.Start = attribute.Choice(e.Reader, attrs["start"], "", stack.StartOnDemand, stack.StartAtLaunch)
	if idle := e.duration(attrs["stop_after"]); idle != nil {
		server.StopAfter = *idle
	}
}

// variableNames evaluates a list of the names of environment variables, and sorts it.
func (e *evaluator) variableNames(attr *hclsyntax.Attribute) []string {
	texts, _ := e.TextList(attr, attribute.Allow())
	var names []string
	for i, text := range texts {
		if !stack.IsEnvName(text.String()) {
			e.Fail(attr.Expr.Range(), fmt.Sprintf("Item %d of %s is not the name of a variable", i+1, attr.Name),
				`Write only the name, as in "AWS_PROFILE". A value belongs in env.`)
		}
		names = append(names, text.String())
	}
	return sorted.Union(names)
}

// checkDirect reports the attributes that work only when mcpm launches the server.
func (e *evaluator) checkDirect(attrs hclsyntax.Attributes) {
	for _, name := range []string{"allow_scripts", "cwd", "overrides", "pass_env", "start", "stop_after"} {
		if attr := attrs[name]; attr != nil {
			e.Fail(attr.NameRange, fmt.Sprintf(`%s does not go with launch = "direct"`, name),
				"A plain client entry cannot express it. "+useManagedLaunch+", or remove "+name+".")
		}
	}
}

// restrictDirect narrows a rule for a server with launch = "direct". It allows only the references whose values can
// be written into the clients' own files.
func (e *evaluator) restrictDirect(rule attribute.Rule, server *stack.Server) attribute.Rule {
	rule = rule.Without(attribute.Secret,
		`With launch = "direct" its value would be written into the clients' files. `+useManagedLaunch+".")
	rule = rule.Without(attribute.Project, `With launch = "direct" nothing fills it in. `+useManagedLaunch+".")
	i := slices.IndexFunc(server.Clients, func(id string) bool { return e.scopes[id] == stack.ScopeProject })
	if i < 0 {
		return rule
	}
	why := fmt.Sprintf(`With launch = "direct" its value would be written into the project file of client %q, `+
		`which must be the same on every machine. %s, or give that client scope = "user".`, server.Clients[i],
		useManagedLaunch)
	return rule.Without(attribute.Path, why).Without(attribute.Variable, why)
}
