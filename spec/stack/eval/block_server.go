package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

var serverBlock = blockKind{
	name: "server",
	attributes: []string{
		"allow_scripts", "args", "bin", "clients", "command", "cwd", "enabled", "entry_name", "env",
		"headers", "inputs", "launch", "overrides", "pass_env", "repository", "resume", "source", "start", "stop_after",
		"tls_pin", "transport", "url", "version", "via",
	},
	nested: []blockKind{oauthBlock, flowBlock},
	decode: (*evaluator).decodeServer,
}

// origins lists the attributes that say where a server comes from. A server has exactly one of them.
var origins = []string{"source", "command", "url"}

// originsFor returns the origins that an attribute can be used with.
func originsFor(attribute string) []string {
	switch attribute {
	case "version", "bin", "overrides", "repository", "inputs", "via", "allow_scripts":
		return []string{"source"}
	case "args", "env", "pass_env", "cwd", "start":
		return []string{"source", "command"}
	case "headers", "transport":
		return []string{"url"}
	}
	return origins
}

func (e *evaluator) decodeServer(block *hclsyntax.Block) {
	e.checkLabel(block, stack.CheckName)
	attrs := e.applicableAttributes(block)
	// The stack's default for launch does not apply to a module's servers.
	launch, moduleName := e.defaultLaunch, ""
	if module := e.moduleAt(block.TypeRange); module != nil {
		launch, moduleName = stack.LaunchManaged, module.name
	}
	server := stack.Server{
		Name:    block.Labels[0],
		Module:  moduleName,
		Launch:  attribute.Choice(e.Reader, attrs["launch"], launch, stack.LaunchManaged, stack.LaunchDirect),
		Clients: e.blockList(attrs["clients"], "client", e.clientIDs),
		Package: e.serverPackage(attrs),
		Enabled: true,
		Range:   block.DefRange(),
	}
	server.EntryName = e.entryName(attrs["entry_name"], server.Name)
	server.Remote, server.SecretHeaders = e.serverRemote(attrs)
	e.decodeBridge(&server, block, attrs)
	server.Repository = e.repository(attrs["repository"])
	server.AllowScripts = e.packageNames(attrs["allow_scripts"])
	if attr := attrs["enabled"]; attr != nil {
		server.EnabledIsPersonal = e.referenceKindsIn(attr)[attribute.Variable]
		server.Enabled = e.BoolWithRule(attr, attribute.Allow(attribute.Variable))
	}
	e.decodeProcess(&server, attrs)
	e.flows[server.Name] = e.flow(block)
	e.stack.Servers = append(e.stack.Servers, server)
}

func (e *evaluator) entryName(attr *hclsyntax.Attribute, fallback string) string {
	name, given := e.String(attr)
	if !given {
		return fallback
	}
	if err := stack.CheckEntryName(name); err != nil {
		e.Fail(attr.Expr.Range(), "Invalid entry name", capitalise(asSentence(err)))
	}
	return name
}

// applicableAttributes checks that a server has exactly one origin, and returns the attributes that go with that
// origin.
func (e *evaluator) applicableAttributes(block *hclsyntax.Block) hclsyntax.Attributes {
	attrs := block.Body.Attributes
	given := slices.DeleteFunc(slices.Clone(origins), func(name string) bool { return attrs[name] == nil })
	switch {
	case len(given) == 0 && !hasMisspelledOrigin(attrs):
		e.Fail(block.DefRange(), fmt.Sprintf("Server %q does not say what to run", block.Labels[0]),
			`Give it source = "npm:PACKAGE", command = ["PROGRAM"] or url = "https://HOST/PATH".`)
	case len(given) > 1:
		e.Fail(attrs[given[1]].NameRange, fmt.Sprintf("Server %q has %s", block.Labels[0], strings.Join(given, " and ")),
			"A server is a package, a command or a URL. Keep one of them.")
	}
	if len(given) != 1 {
		return attrs
	}
	applicable := make(hclsyntax.Attributes, len(attrs))
	for name, attr := range attrs {
		if wanted := originsFor(name); slices.Contains(wanted, given[0]) {
			applicable[name] = attr
		} else {
			e.Fail(attr.NameRange, fmt.Sprintf("%s does not go with %s", name, given[0]),
				fmt.Sprintf("It is for a server that has %s. Remove it.", strings.Join(wanted, " or ")))
		}
	}
	return applicable
}

// hasMisspelledOrigin reports whether an attribute looks like a misspelling of source, command or url. Such an
// attribute has already been reported as unknown.
func hasMisspelledOrigin(attrs hclsyntax.Attributes) bool {
	for name := range attrs {
		if diag.Suggest(name, origins) != "" {
			return true
		}
	}
	return false
}
