package importer

import (
	"slices"
	"strings"

	"mcpm/providers/variables"
	"mcpm/spec/credential"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

func (t *translator) getenv(name string) string { return variables.First(t.im.Environ, name) }

func (t *translator) passVariables(names ...string) { t.PassEnv = sorted.Union(t.PassEnv, names) }

// translateEnv translates an entry's variables. One that only forwards the client's variable of the same name, as in
// TOKEN=${TOKEN}, becomes a secret or goes into pass_env.
func (t *translator) translateEnv(values map[string]string) {
	t.Env = map[string]stack.Text{}
	for _, name := range sorted.Keys(values) {
		value, loc := values[name], location{name: name, label: "its variable " + name}
		ref := parseReference(value)
		forwardsSameVariable := ref.variable == name && references().FindString(value) == value &&
			t.isExpanded(value, ref)
		if !forwardsSameVariable {
			t.Env[name] = t.text(loc, value)
			continue
		}
		// A server does not start without its secrets, so an optional credential is passed as a variable instead.
		current := t.getenv(name)
		const inCredentialPosition = false
		isRequiredCredential := !ref.optional && current != "" && holdsCredential(name, current, inCredentialPosition)
		// ForwardingEnv returns nil if the client's format has no syntax for passing a variable on.
		if isRequiredCredential && t.format.ForwardingEnv(nil) == nil {
			t.Env[name] = t.addSecret(secret{nameHint: name, env: name})
			continue
		}
		t.passVariables(name)
		// The variable gets its default, or the empty value, wherever the client does not have it.
		if name != "PATH" && name != "HOME" {
			t.Env[name] = t.text(loc, ref.fallback)
		}
	}
}

// serverNamesByPrefix maps the first word of a variable's name to the servers that read the variable, for servers
// whose own names lack that word.
var serverNamesByPrefix = map[string][]string{
	"gh": {"github", "gh"}, "github": {"gh"}, "gl": {"gitlab"}, "gitlab": {"glab"},
	"hf":         {"huggingface", "hugging", "hf"},
	"pgpassword": {"postgres", "postgresql", "pg"}, "dd": {"datadog"}, "cf": {"cloudflare"}, "aws": {"awslabs"},
	"google": {"gemini", "gcp", "gcloud"}, "jira": {"atlassian"}, "confluence": {"atlassian"}, "op": {"1password"},
}

// passModulePaths passes NODE_PATH or PYTHONPATH on to a pinned package that used to inherit the variable from its
// client. It adds a note for any other variable that loads code, since the package no longer gets that variable.
func (t *translator) passModulePaths() {
	known, found := profileOf(t.serverSettings)
	if found && !known.RunsOtherCode || t.Source == "" || t.isImage() || !t.client.PassesEnvironment() {
		return
	}
	for _, variable := range t.im.Environ {
		name, value, _ := strings.Cut(variable, "=")
		_, set := t.Env[name]
		if set || value == "" || !variables.LoadsCode(name, value) || slices.Contains(t.PassEnv, name) {
			continue
		}
		if name == "NODE_PATH" && strings.HasPrefix(t.Source, "npm:") ||
			name == "PYTHONPATH" && strings.HasPrefix(t.Source, "pypi:") {
			t.passVariables(name)
			t.addNote("it keeps " + name +
				", by which it can load code that is not pinned; remove the variable from pass_env if it is not needed")
		} else if name != "PYTHONSTARTUP" { // Only interactive Python reads PYTHONSTARTUP.
			t.im.note("your environment",
				"no pinned package gets "+name+", which loads other code, unless its pass_env names it")
		}
	}
}

// passRelatedCredentials passes on the credentials that the server inherited from its client and that are named
// after the server, such as GITHUB_TOKEN for github.
func (t *translator) passRelatedCredentials() {
	if t.isImage() || !t.client.PassesEnvironment() {
		return
	}
	serverWords := strings.Split(slug(t.name+" "+t.Source+" "+t.launch.Program(), " "), " ")
	for _, name := range t.im.credentialVariables() {
		vendor, _, _ := strings.Cut(strings.ToLower(name), "_")
		// A first word that many packages have in their names says nothing about the vendor.
		isCommon := slices.Contains([]string{"npm", "pypi", "mcp", "api", "server", "node"}, vendor)
		belongsToServer := len(vendor) > 2 && !isCommon && slices.Contains(serverWords, vendor) ||
			overlaps(serverWords, serverNamesByPrefix[vendor])
		if _, set := t.Env[name]; belongsToServer && !set && !t.client.WithholdsEnv(name) {
			t.passVariables(name)
		}
	}
}

// credentialVariables lists the variables in the user's environment that hold credentials. mcpm passes such a
// variable only to a server whose pass_env names it.
func (im *importer) credentialVariables() []string {
	var names []string
	for _, variable := range im.Environ {
		name, value, _ := strings.Cut(variable, "=")
		if value != "" && isVariableName(name) && credential.InVariable(name, value) {
			names = append(names, name)
		}
	}
	return sorted.Union(names)
}

// noteDroppedCredentials adds a note that lists the credentials that the new servers used to inherit, and that none
// of them gets now.
func (im *importer) noteDroppedCredentials() {
	names, inherited := im.credentialVariables(), false
	for _, s := range im.servers {
		inherited = inherited || s.URL == "" && !s.firstDraft.isImage()
		names = slices.DeleteFunc(names, func(name string) bool {
			reads := func(serverSecret secret) bool { return serverSecret.env == name }
			return slices.Contains(s.PassEnv, name) || slices.ContainsFunc(s.firstDraft.secrets, reads)
		})
	}
	if inherited && len(names) > 0 {
		im.note("your environment",
			"no server gets "+strings.Join(names, ", ")+" automatically; if a server needs one, add it to its pass_env")
	}
}
