package policy

import (
	"slices"
	"strings"

	"mcpm/guard/permit"
	"mcpm/providers/registry"
	"mcpm/spec/credential"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/host"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// NewRules extracts the rules from a stack. The stack's source text is needed to tell a credential written in the
// file from one that comes from a variable.
func NewRules(declared *stack.Stack, text string) *Rules {
	rules := &Rules{
		Stack: declared.Name, Policy: declared.Policy, Inherited: declared.InheritedPolicies, Waivers: declared.Waivers,
		Guards: map[string]guarding.Settings{}, Servers: map[string]Declaration{},
	}
	confines, guards := map[string]*stack.Confine{}, map[string]string{}
	for _, block := range declared.Confines {
		for _, server := range block.Servers {
			confines[server] = &block
		}
	}
	for _, block := range declared.Guards {
		rules.Guards[block.Name] = block.Settings
		for _, server := range block.Servers {
			guards[server] = block.Name
		}
	}
	for _, server := range declared.Servers {
		confine, guard := confines[server.Name], guards[server.Name]
		declaration := Declaration{
			Confined: confine != nil && !confine.Optional, AllowScripts: server.AllowScripts, Repository: server.Repository,
			Credentials: CredentialLocations(server, text),
			Module:      server.Module, Guard: guard, Enforced: rules.Guards[guard].Mode == guarding.Enforce,
			Privilege: describePrivilege(server, confine),
		}
		if server.EntryName != server.Name {
			declaration.EntryName = server.EntryName
		}
		declaration.OnDemand = server.Start == stack.StartOnDemand
		if server.Enabled {
			declaration.Clients = server.Clients
		}
		switch {
		case server.Package != nil:
			declaration.Origin = server.Package.Source.String()
			declaration.Via, declaration.Bin = server.Package.Via, server.Package.Bin
			if server.Package.Source.Kind == stack.BundleKind && strings.HasPrefix(server.Package.Version, "sha256:") {
				declaration.BundleDigest = server.Package.Version
			}
		case server.Remote == nil:
			declaration.Origin = "command:" + server.Command[0].String()
			for _, hazard := range registry.CommandHazards(textStrings(slices.Concat(server.Command, server.Args))) {
				declaration.Hazards = append(declaration.Hazards, describeHazard(hazard))
			}
		}
		rules.Servers[server.Name] = declaration
	}
	return rules
}

// describePrivilege names the first thing that makes a server powerful, as in "has secrets", or returns "". confine is
// nil if no confine block covers the server.
func describePrivilege(server stack.Server, confine *stack.Confine) string {
	wide := func(path stack.Text) bool { return path == "/" || path == stack.RefHome.Text() }
	switch {
	case len(server.Secrets()) > 0:
		return "has secrets"
	case server.Remote != nil:
		return ""
	case confine == nil:
		return "is not confined"
	case slices.ContainsFunc(confine.Network, func(pattern host.Pattern) bool { return pattern.String() == "*" }):
		return "reaches any host"
	case len(confine.Sockets) > 0:
		return "can connect to a socket of this machine"
	case slices.ContainsFunc(slices.Concat(confine.Read, confine.Write), wide):
		return "is granted the whole home folder"
	}
	return ""
}

func textStrings(texts []stack.Text) []string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = text.String()
	}
	return words
}

// CredentialLocations names the attributes of a server's block that contain a credential which is written out in
// stackText.
func CredentialLocations(server stack.Server, stackText string) []string {
	var locations []string
	check := func(location, found string) {
		if found != "" && strings.Contains(stackText, strings.SplitN(found, "\n", 2)[0]) {
			locations = append(locations, location)
		}
	}
	words := textStrings(slices.Concat(server.Command, server.Args))
	for i := range words {
		check("an argument", credential.InArgument(words, i))
	}
	for _, name := range sorted.Keys(server.Env) {
		check("env."+name, credential.In(name, server.Env[name].String()))
	}
	for _, name := range sorted.Keys(server.Inputs) {
		for _, value := range server.Inputs[name] {
			check("inputs."+name, credential.In(name, value.String()))
		}
	}
	if remote := server.Remote; remote != nil {
		check("the url", credential.In("", remote.URL))
		for _, name := range sorted.Keys(remote.Headers) {
			check("headers."+name, credential.In(name, remote.Headers[name]))
		}
	}
	return slices.Compact(locations)
}

func (c *checker) checkDeclaration() {
	if locations := c.declared.Credentials; len(locations) > 0 {
		instead := `Write secret.NAME there and run "mcpm secret set NAME"`
		if c.URL != "" {
			instead = `Write secret.NAME in a header and run "mcpm secret set NAME"`
		}
		c.report(finding.Warning, finding.CredentialInStack, "has what looks like a credential in "+listFirstFew(locations),
			"The stack is meant to be committed. "+instead+"; revoke the value if it was ever pushed.")
	}
	for _, hazard := range c.declared.Hazards {
		c.report(finding.Warning, finding.DangerousArgument, "is started with "+hazard,
			"Remove the argument"+permit.OrWaive(finding.DangerousArgument))
	}
	if c.declared.OnDemand && c.declared.Guard == "" {
		c.report(finding.Warning, finding.GuardNeeded, "cannot start on demand, because it has no guard",
			"Add the server to a guard block, or remove its start attribute.")
	}
	server := permit.Server{
		Address: c.address, Origin: c.declared.Origin, URL: c.URL,
		Confined: c.declared.Confined, Enforced: c.declared.Enforced,
	}
	if c.Evidence != nil {
		server.PinnedSource = c.Evidence.Pin.Source
	}
	c.findings = append(c.findings, server.Check(c.policy)...)
}
