package policy

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"mcpm/providers/registry"
	"mcpm/spec/credential"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// NewRules takes the rules from a stack. Its text tells a credential that is
// written in it from one that a variable brings.
func NewRules(declared *stack.Stack, text string) *Rules {
	rules := &Rules{
		Stack: declared.Name, Policy: declared.Policy, Bounds: declared.Bounds, Waivers: declared.Waivers,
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
			Credentials: Credentials(server, text),
			Module:      server.Module, Guard: guard, Enforced: rules.Guards[guard].Mode == guarding.Enforce,
			Power: power(server, confine),
		}
		if server.EntryName != server.Name {
			declaration.EntryName = server.EntryName
		}
		if server.Enabled {
			declaration.Clients = server.Clients
		}
		switch {
		case server.Package != nil:
			declaration.Origin, declaration.Via, declaration.Bin = server.Package.Source.String(), server.Package.Via, server.Package.Bin
		case server.Remote == nil:
			declaration.Origin = "command:" + server.Command[0].String()
			for _, hazard := range registry.CommandHazards(shown(slices.Concat(server.Command, server.Args))) {
				declaration.Hazards = append(declaration.Hazards, describe(hazard))
			}
		}
		rules.Servers[server.Name] = declaration
	}
	return rules
}

func power(server stack.Server, confine *stack.Confine) string {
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
	case slices.ContainsFunc(slices.Concat(confine.Read, confine.Write), wide):
		return "is granted the whole home folder"
	}
	return ""
}

func shown(texts []stack.Text) []string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = text.String()
	}
	return words
}

// Credentials names the places in a server's block where the text that it came from holds one.
func Credentials(server stack.Server, stackText string) []string {
	var places []string
	check := func(place, found string) {
		if found != "" && strings.Contains(stackText, strings.SplitN(found, "\n", 2)[0]) {
			places = append(places, place)
		}
	}
	words := shown(slices.Concat(server.Command, server.Args))
	for i := range words {
		check("an argument", credential.InArgument(words, i))
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		check("env."+name, credential.In(name, server.Env[name].String()))
	}
	for _, name := range slices.Sorted(maps.Keys(server.Inputs)) {
		for _, value := range server.Inputs[name] {
			check("inputs."+name, credential.In(name, value.String()))
		}
	}
	if remote := server.Remote; remote != nil {
		check("the url", credential.In("", remote.URL))
		for _, name := range slices.Sorted(maps.Keys(remote.Headers)) {
			check("headers."+name, credential.In(name, remote.Headers[name]))
		}
	}
	return slices.Compact(places)
}

func (j *judge) declaration() {
	if places := j.declared.Credentials; len(places) > 0 {
		instead := `Write secret.NAME there and run "mcpm secret set NAME"`
		if j.URL != "" {
			instead = `Write secret.NAME in a header and run "mcpm secret set NAME"`
		}
		j.report(finding.Warning, finding.CredentialInStack, "has what looks like a credential in "+some(places),
			"The stack is meant to be committed. "+instead+"; revoke the value if it was ever pushed.")
	}
	for _, hazard := range j.declared.Hazards {
		j.report(finding.Warning, finding.DangerousArgument, "is started with "+hazard,
			"Remove the argument"+orWaive(finding.DangerousArgument))
	}
	if j.policy.RequireConfine && j.URL == "" && !j.declared.Confined {
		j.report(finding.Error, finding.ConfineRequired, "can run without a sandbox, and the policy has require_confine",
			"Put it in a confine block that does not say required = false"+orWaive(finding.ConfineRequired))
	}
	if j.policy.AllowedSources != nil {
		j.source()
	}
}

func (j *judge) source() {
	origins, shown := []string{j.declared.Origin}, j.declared.Origin
	if parsed, err := url.Parse(j.URL); j.URL != "" && err == nil {
		// Parsing keeps a query or a fragment from posing as part of the host.
		shown = parsed.Scheme + "://" + strings.ToLower(parsed.Host)
		// The path is sent as it is written, and a server may or may not resolve its dots.
		if !slices.Contains(strings.Split(parsed.Path, "/"), "..") {
			origins = append(origins, shown+path.Clean("/"+parsed.Path))
		}
	} else if j.Evidence != nil {
		origins = append(origins, j.Evidence.Pin.Source)
	}
	if !slices.ContainsFunc(origins, func(origin string) bool {
		return origin != "" && allowed(j.policy.AllowedSources, origin)
	}) {
		j.report(finding.Error, finding.SourceNotAllowed, "comes from "+shown+", which allowed_sources does not list",
			"Remove the server or list its source in the policy"+orWaive(finding.SourceNotAllowed))
	}
}

// allowed lets * stand for anything but a slash, so that it cannot reach from a
// host into a path, except at the end of a pattern.
func allowed(patterns []string, origin string) bool {
	literal := strings.NewReplacer(`\`, `\\`, "?", `\?`, "[", `\[`)
	for _, pattern := range patterns {
		compared := origin
		if strings.HasSuffix(pattern, "*") {
			segments := strings.Split(origin, "/")
			compared = strings.Join(segments[:min(len(segments), strings.Count(pattern, "/")+1)], "/")
		}
		if matched, _ := path.Match(literal.Replace(pattern), compared); matched && !strings.Contains(origin, "/../") {
			return true
		}
	}
	return false
}
