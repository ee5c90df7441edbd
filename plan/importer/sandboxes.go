package importer

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpm/guard/broker"
	"mcpm/plan/profile"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// profileOf returns the profile of the package that an imported server runs. It returns none for an image, which
// already runs in a container, or for a server that sets Bin, since the profile describes only the package's default
// program.
func profileOf(d serverSettings) (known profile.Profile, found bool) {
	if d.Bin != "" || strings.HasPrefix(d.Source, "oci:") {
		return profile.Profile{}, false
	}
	return profile.Lookup(d.Source)
}

// passKnownVariables passes on the variables that a server is known to read, and that it inherited from its client.
// A confined server would lose all of them, and an unconfined server the credentials among them.
func (t *translator) passKnownVariables() {
	known, found := profileOf(t.serverSettings)
	if !found || !t.client.PassesEnvironment() {
		return
	}
	// A required setting that the entry lacks must come from the environment, on a teammate's machine too.
	required := known.RequiredVariables(profile.Launch{Args: t.Args, Env: t.Env, Inherited: t.PassEnv})
	for _, name := range known.Variables() {
		_, set := t.Env[name]
		if !set && (t.getenv(name) != "" || slices.Contains(required, name)) && !t.client.WithholdsEnv(name) {
			t.passVariables(name)
		}
	}
}

// needsOf returns what a server needs in a sandbox. found is false if the server has no profile.
func (im *importer) needsOf(d serverSettings) (needs profile.Needs, found bool) {
	known, found := profileOf(d)
	if !found {
		return profile.Needs{}, false
	}
	launch, readsDotenv := im.launchOf(d, known)
	needs = known.Needs(launch, profile.SiteOf(im.ws))
	if catchAll, _ := im.target().CatchAll(); readsDotenv && catchAll.Tier == stack.Strict {
		needs.Read = append(needs.Read, stack.RefRoot.Text()+"/"+dotenvName)
	}
	return needs, true
}

// launchOf describes how the server is started, for its profile to judge. readsDotenv is true if the server takes some
// of its variables from the project's .env file.
func (im *importer) launchOf(d serverSettings, known profile.Profile) (launch profile.Launch, readsDotenv bool) {
	variables, credentials := known.Variables(), im.credentialVariables()
	// A credential may be in pass_env only because its name resembles the server's.
	inherited := slices.DeleteFunc(slices.Clone(d.PassEnv), func(name string) bool {
		return slices.Contains(credentials, name) && !slices.Contains(variables, name)
	})
	inDotenv := slices.DeleteFunc(im.inDotenv(variables), func(name string) bool { return d.Env[name] != "" })
	return profile.Launch{
		Version: d.Version, Args: d.Args, Env: d.Env, Inherited: sorted.Union(inherited, inDotenv), Cwd: d.Cwd,
	}, len(inDotenv) > 0
}

// brokeringOf returns the hosts to which a new secret may be sent. It returns none unless exactly one server uses the
// secret, gets a sandbox, and is known to work with a placeholder instead of the value.
func (im *importer) brokeringOf(name string) (brokering stack.Brokering) {
	imported := im.secrets[name]
	users := slices.DeleteFunc(slices.Clone(im.servers), func(user *server) bool {
		texts := slices.Concat(user.Args, slices.Collect(maps.Values(user.Env)), slices.Collect(maps.Values(user.Headers)))
		return !slices.Contains(stack.SecretsIn(texts), name) && !slices.Contains(user.PassEnv, imported.env)
	})
	isPassedOn := slices.ContainsFunc(im.Stack.Servers, func(other stack.Server) bool {
		return slices.Contains(other.PassEnv, imported.env)
	})
	if len(users) != 1 || isPassedOn || slices.Contains(users[0].PassEnv, imported.env) ||
		imported.value != "" && broker.CheckValue(imported.value) != nil {
		return brokering
	}
	if needs, found := im.needsOf(users[0].serverSettings); found && len(needs.Doubts) == 0 {
		known, _ := profileOf(users[0].serverSettings)
		launch, _ := im.launchOf(users[0].serverSettings, known)
		brokering = known.Brokered(launch, profile.SiteOf(im.ws))[name]
	}
	if brokering.IsBrokered() {
		im.note("secrets with hosts", "the server gets a placeholder, and only those hosts get the value; "+
			"that needs a sandbox, so a plan on Windows asks for a choice")
	}
	return brokering
}

const dotenvName = ".env"

// inDotenv returns those of the variables that the project's .env file sets. Many servers load that file themselves.
func (im *importer) inDotenv(names []string) []string {
	file, _ := disk.Read(filepath.Join(im.ws.Root(), dotenvName)) // A server cannot load an unreadable file either.
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !regexp.MustCompile(`(?m)^\s*(export\s+)?` + regexp.QuoteMeta(name) + `\s*=`).Match(file.Data)
	})
}

// target returns the stack that the new confine blocks go into.
func (im *importer) target() profile.Destination {
	return profile.Destination{Stack: im.Stack, Outline: im.outline}
}

// proposeConfine proposes a sandbox only if it takes nothing away from the server.
func (im *importer) proposeConfine(s *server) {
	address := addr.Server(s.name).String()
	switch needs, found := im.needsOf(s.serverSettings); {
	case !found && s.URL == "" && !s.firstDraft.isImage():
		im.note("sandboxes",
			`a server whose needs are not known gets none; after some days of work, "mcpm report" proposes one`)
	case !found:
	case len(needs.Doubts) > 0:
		var reasons []string
		for _, doubt := range needs.Doubts {
			reasons = append(reasons, doubt.Text)
		}
		im.note(address, fmt.Sprintf(`it gets no sandbox: %s; to confine it anyway, remove it and use "mcpm add"`,
			strings.Join(reasons, "; ")))
	default:
		if block, needed := im.target().ConfineBlock(s.name, needs.Grants); needed {
			im.proposal.PerServer = append(im.proposal.PerServer, block)
		}
	}
}
