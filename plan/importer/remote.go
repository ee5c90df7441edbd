package importer

import (
	"slices"
	"strings"

	"mcpm/providers/clients"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

//nolint:gosec // This is a message, not a credential.
const credentialInURL = "its URL holds a credential, which a stack can send only in a header"

// translateRemote translates an entry that has a URL. The server goes through mcpm only if a header holds a
// credential. Otherwise the client connects directly, because it may be signed in while mcpm is not.
func (t *translator) translateRemote() {
	launch, entry := t.launch, t.entry
	if t.credentialIn("", launch.URL) != "" {
		t.reject(credentialInURL)
		return
	}
	t.keepPaths = true
	t.URL, t.Headers = t.textWithoutSecrets("URL", launch.URL).String(), map[string]stack.Text{}
	for _, name := range sorted.Keys(launch.Headers) {
		t.Headers[name] = t.text(location{name: name, label: "its header " + name, needsPrefix: true}, launch.Headers[name])
	}
	if entry.BearerEnv != "" && len(entry.SignInKeys) == 0 {
		t.Headers["Authorization"] = "Bearer " + t.addSecret(secret{nameHint: entry.BearerEnv, env: entry.BearerEnv})
	}
	t.Direct = len(t.secrets) == 0
	hasCertainCredential := slices.ContainsFunc(t.secrets, func(s secret) bool { return !s.maybeSetting })
	switch {
	case !t.Direct && len(entry.SignInKeys) > 0:
		t.reject("mcpm would have to send its secret header, and then the client's " +
			strings.Join(entry.SignInKeys, " and ") + " would not work")
	case !t.Direct && !hasCertainCredential:
		t.reject(`a header may hold a credential, which must not be written in a stack; if it is only a setting, ` +
			`the client may have a sign-in of its own, which mcpm cannot use; add the server with "mcpm add"`)
	case len(t.PassEnv) > 0:
		t.reject("its client would not hand " + strings.Join(t.PassEnv, " and ") + " to mcpm")
	}
	if launch.Transport == stack.TransportSSE || t.impliesSSE() {
		t.Transport = stack.TransportSSE
	}
}

// impliesSSE reports whether the URL ends in /sse and belongs to a client whose entries cannot name the transport.
func (t *translator) impliesSSE() bool {
	address, _, _ := strings.Cut(t.URL, "#")
	normalized, err := t.format.Normalize(clients.Entry{URL: t.URL, Transport: stack.TransportSSE})
	return strings.HasSuffix(address, "/sse") && err == nil && normalized.Transport == t.launch.Transport
}

// checkDirect rejects a direct entry that mcpm could not write back in the client's format.
func (im *importer) checkDirect(d *draft, format *clients.Format) {
	entry := clients.Entry{URL: d.URL, Transport: d.Transport, Headers: map[string]string{}}
	for name, value := range d.Headers {
		entry.Headers[name] = value.String()
	}
	if _, err := format.Normalize(entry); err != nil {
		d.reject(err.Error())
	}
}
