package view

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mcpm/plan"
	"mcpm/plan/trust"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// view is an object as a person reads it.
type view struct {
	// headline follows the address.
	headline   [2]string
	attributes []attribute
}

type attribute struct {
	// key tells apart attributes with one label, such as the variables under env.
	label, key string
	// value is compared; shown, if set, is printed in its place.
	value, shown string
}

func (v *view) add(label, value string) {
	if value != "" {
		v.attributes = append(v.attributes, attribute{label: label, value: value})
	}
}

func (v *view) addEach(label, separator string, values map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		v.attributes = append(v.attributes, attribute{label: label, key: key + separator, value: word(values[key])})
	}
}

// addItems gives each item a line, so that an update shows only those that come or go.
func (v *view) addItems(label string, items []string) {
	for _, item := range items {
		v.attributes = append(v.attributes, attribute{label: label, key: word(item)})
	}
}

func (v *view) addDigest(label, digest string) {
	const enough = 23
	if len(digest) > enough {
		v.attributes = append(v.attributes, attribute{label: label, value: digest, shown: digest[:enough] + "…"})
	}
}

func (p Printer) view(object plan.Object) view {
	var v view
	switch object := object.(type) {
	case *plan.ServerObject:
		v = p.serverView(object)
	case *plan.SecretObject:
		v.headline[0] = "from " + string(object.From)
		v.add("about", object.Description)
		v.add("env", object.Env)
		v.add("command", words(object.Command))
		v.add("program", p.path(object.Program))
		if object.Unredacted {
			v.add("redact", "false")
		}
	case *plan.PolicyObject:
		v = policyView(object)
	case *plan.ModuleObject:
		v = moduleView(object)
	case *plan.GuardObject:
		v = p.guardView(object)
	case *plan.ConfineObject:
		v = confineView(object)
	case *plan.EntryObject:
		v.headline[0] = p.path(object.File)
		v.add("on", strings.TrimSpace(object.Event+" "+object.Matcher))
		if object.Command != "" {
			v.add("command", words(append([]string{object.Command}, object.Args...)))
		}
		v.addEach("env", "=", object.Env)
		v.add("passes on", words(object.PassEnv))
		v.add("cwd", object.Cwd)
		v.addRemote(object.URL, object.Transport, object.Headers)
		if object.Malformed {
			v.add("shape", "not a valid entry")
		}
	}
	return v
}

func (v *view) addRemote(url string, transport stack.Transport, headers map[string]string) {
	v.add("url", url)
	if transport != stack.TransportHTTP {
		v.add("transport", string(transport))
	}
	v.addEach("header", ": ", headers)
}

func (v *view) addBridge(server *plan.ServerObject) {
	if server.Bridged {
		v.add("reached", "through mcpm")
	}
	v.add("tls pin", server.TLSPin)
	if server.Resume {
		v.add("resumes", "a broken stream")
	}
	if oauth := server.OAuth; oauth != nil {
		v.add("grant", string(oauth.Grant))
		v.add("client",
			strings.Join(strings.Fields(oauth.ClientID+" "+oauth.ClientSecret.String()+" "+oauth.MetadataURL), " "))
		v.addItems("scope", oauth.Scopes)
		if oauth.RedirectPort != 0 {
			v.add("redirect", fmt.Sprint("port ", oauth.RedirectPort))
		}
	}
	v.add("proxy", server.Network.Proxy)
	if server.Network.ProxyLogin {
		v.add("proxy login", "kept in the secret store")
	}
	v.add("no proxy", server.Network.NoProxy)
	v.addItems("trusts", server.Network.Authorities)
}

func (p Printer) serverView(server *plan.ServerObject) view {
	v := view{headline: [2]string{server.Source, server.Version}}
	if claim := server.Claim; claim.Name != "" {
		v.add("listed as", stack.Listed+":"+claim.Name+" "+claim.Version)
	}
	if server.Provenance.State != "" {
		v.add("released", trust.Age(server.Released, p.Now))
		v.add("built by", builder(server.Provenance))
		v.add("commit", server.Provenance.Commit[:min(len(server.Provenance.Commit), 12)])
		v.addDigest("digest", server.Digest)
	}
	v.addDigest("lock files", combined(server.Files))
	v.addEach("override", " ", server.Overrides)
	v.addItems("runs script", server.Scripts)
	v.add("starts", server.Entry)
	v.add("command", words(server.Command))
	v.add("program", p.path(server.Program))
	v.addRemote(server.URL, server.Transport, server.Headers)
	v.addBridge(server)
	v.add("args", words(server.Args))
	v.addEach("env", "=", server.Env)
	v.addItems("pass env", server.PassEnv)
	v.add("cwd", server.Cwd)
	v.addCapture(server.Tools)
	if server.Direct {
		v.add("launch", "direct")
	}
	if server.Disabled {
		v.add("enabled", "no")
	}
	return v
}

func builder(provenance lock.Provenance) string {
	switch {
	case provenance.State == lock.Verified:
		return provenance.Builder.String()
	case provenance.State == lock.Absent:
		return "unsigned"
	case provenance.Builder.Known():
		return "unchecked (earlier " + provenance.Builder.String() + ")"
	}
	return "unchecked (no provenance was available)"
}

// combined stands for all of a server's lock files, so that no change to one goes unshown.
func combined(digests map[string]string) string {
	if len(digests) == 0 {
		return ""
	}
	return lock.FileDigest(fmt.Append(nil, digests))
}

// unpinned says what about a server can change without a plan, if anything.
func unpinned(object plan.Object) string {
	server, ok := object.(*plan.ServerObject)
	switch {
	case !ok || server.Pinned:
		return ""
	case server.Source == "" && server.URL == "" && server.Command == nil:
		return ""
	case server.URL != "":
		return "the server behind a URL is not pinned"
	case server.Source != "":
		return "with a direct launch, the package's dependencies are not pinned"
	}
	return "a command's own files are not pinned"
}

func words(list []string) string {
	shown := make([]string, len(list))
	for i, text := range list {
		shown[i] = word(text)
	}
	return strings.Join(shown, " ")
}

// word quotes a value whose ends would not be plain to see.
func word(text string) string {
	if text == "" || strings.ContainsAny(text, " \"'→") {
		return strconv.Quote(text)
	}
	return text
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
