package importer

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/credential"
	"mcpm/spec/lazy"
	"mcpm/spec/stack"
)

// secret is a credential in an entry: either a literal value, or the name of an environment variable. If both are
// empty, the user has to supply the value.
type secret struct {
	// nameHint is the entry's name for the credential. If needsPrefix is true, the hint is generic, as the name of a
	// header or an option is, and the server's name is put before it.
	nameHint    string
	needsPrefix bool
	value, env  string
	// maybeSetting is true if the value may be an ordinary setting. Such a value is not redacted.
	maybeSetting bool
}

// location says where in an entry a value appears.
type location struct {
	// name is the name of the variable, header or option, if there is one.
	name string
	// label describes the location in messages, such as "its header Authorization".
	label string
	// needsPrefix is copied to each secret that is found at the location.
	needsPrefix bool
}

// translator converts the strings of one entry into [stack.Text] values.
type translator struct {
	*draft
	im *importer
	// credentialIn returns the credential in a value that has the given name, or "" if there is none.
	credentialIn func(name, value string) string
	// client and format belong to the draft's first client.
	client *clients.Client
	format *clients.Format
	// expands holds the kinds of placeholder that some client which reads the entry expands. ignoresCwd is true if all
	// those clients ignore the entry's working folder.
	expands    clients.Expansions
	ignoresCwd bool
	// project refers to the folder that the client has open.
	project stack.Ref

	// keepPaths is true while translating values whose paths do not refer to this machine. inShellCommand is true
	// while translating the arguments of a shell, which expands variables itself. inArguments is true while
	// translating any arguments.
	keepPaths, inShellCommand, inArguments bool
}

// translatorFor returns the translator for a draft, set up for the clients that read its entry.
func (im *importer) translatorFor(d *draft) *translator {
	t := &translator{draft: d, im: im, credentialIn: credential.Inline, project: stack.RefRoot, ignoresCwd: true}
	if d.entry == nil {
		return t
	}
	t.credentialIn = t.unsharedCredential
	// A user-wide entry runs in whichever project the client has open.
	if isPersonal(*d.entry) && d.entry.Project == "" {
		t.project = stack.RefProject
	}
	t.client, _ = clients.Lookup(d.clients[0].ID)
	t.format = t.client.Format(d.clients[0].Scope)
	for _, reader := range im.readersOf(*d.entry) {
		t.expands, t.ignoresCwd = t.expands|reader.Expansions(), t.ignoresCwd && reader.IgnoresCwd()
	}
	if launcher.Parse(d.entry.Entry).Manager == launcher.MCPMSh {
		t.expands = clients.Braces // The values come from mcpm.sh's own file.
	}
	return t
}

// readersOf returns the clients in use that read the entry's file, directly or through a symlink. A file's first
// client always counts as in use, even if the stack does not name it.
func (im *importer) readersOf(e inventory.Entry) []*clients.Client {
	var readers []*clients.Client
	for _, sameName := range im.unmanagedByName[e.Name] {
		if sameName.File.Resolved != e.File.Resolved {
			continue
		}
		for i, id := range sameName.File.Clients {
			reader, known := clients.Lookup(id)
			if known &&
				(i == 0 || slices.Contains(im.From, id) || im.declaredClient(id) != nil || reader.Installed(im.ws.Machine)) {
				readers = append(readers, reader)
			}
		}
	}
	return readers
}

// These limits bound the work for one entry.
const (
	maxValueLength = 64 << 10
	maxSecrets     = 100
)

// secretMarker starts a temporary reference to one of the draft's secrets. A value that contains it is rejected.
const secretMarker = "\x00"

// references matches every placeholder that some client, or cmd.exe, would expand.
var references = lazy.Regexp(`\$\{\{[^}]*\}\}|\$\{[^}]*\}|\{(?:env|file):[^}]*\}|\$[A-Za-z_]\w*|` +
	`%[A-Za-z_]\w*(?i:\(x86\))?(?::~[-\d,]+|:[^%=]+=[^%]*)?%`)

// textWithoutSecrets translates a value for an attribute in which a stack allows no secret.
func (t *translator) textWithoutSecrets(label, value string) stack.Text {
	finder := t.credentialIn
	defer func() { t.credentialIn = finder }()
	t.credentialIn = credential.Inline
	text := t.text(location{label: "its " + label}, value)
	if len(stack.SecretsIn([]stack.Text{text})) > 0 {
		t.reject("its " + label + " holds a credential, which a stack does not allow there")
	}
	return text
}

// text translates one value of an entry. Credentials become secrets, and the client's placeholders and this machine's
// paths become references.
func (t *translator) text(loc location, value string) stack.Text {
	switch {
	case strings.Contains(value, secretMarker):
		t.reject("it contains a NUL character")
		return ""
	case len(value) > maxValueLength:
		t.reject(loc.label + " is longer than a stack allows")
		return ""
	case strings.HasPrefix(value, "mcpm:keychain:"): // getmcpm keeps the value in its own keychain.
		return t.addSecret(secret{nameHint: loc.name, needsPrefix: loc.needsPrefix})
	}
	if !t.keepPaths && !t.inShellCommand && t.launch.Program() != "cmd" {
		value = disk.PortablePath(t.folder(), value)
	}
	value = t.extractCredentials(loc, value)
	var text stack.Text
	consumed := 0
	for _, match := range references().FindAllStringIndex(value, -1) {
		before, after := value[:match[0]], value[match[1]:]
		text = appendPath(text, t.literal(value[consumed:match[0]])) +
			t.translateReference(loc, before, value[match[0]:match[1]], after)
		consumed = match[1]
	}
	text = appendPath(text, t.literal(value[consumed:]))
	if strings.Contains(string(text), secretMarker) {
		t.reject("a credential cannot be separated from the rest of " + loc.label)
		return ""
	}
	return text
}

// extractCredentials moves each credential in value to the draft's secrets, and leaves a temporary reference in its
// place.
func (t *translator) extractCredentials(loc location, value string) string {
	for found := t.credentialIn(loc.name, value); found != ""; found = t.credentialIn(loc.name, value) {
		if strings.Contains(found, secretMarker) || len(t.secrets) >= maxSecrets {
			t.reject("a credential cannot be separated from the rest of " + loc.label)
			break
		}
		extracted := secret{nameHint: loc.name, needsPrefix: loc.needsPrefix, value: found}
		start := strings.LastIndex(value, found)
		extracted.maybeSetting = !credential.Likely(loc.name, value, found)
		// A short credential may also occur by chance elsewhere in the value, so prefer an occurrence after a
		// delimiter.
		for _, before := range []string{" ", `"`, "="} {
			if i := strings.Index(value, before+found); i >= 0 {
				start = i + 1
			}
		}
		// A credential between one of these and an "@" is the password in an address.
		for _, before := range []string{"/", ":"} {
			if i := strings.Index(value, before+found+"@"); i >= 0 {
				extracted.nameHint, extracted.needsPrefix, start = "password", true, i+1
			}
		}
		t.secrets = append(t.secrets, extracted)
		value = value[:start] + "${" + secretMarker + strconv.Itoa(len(t.secrets)-1) + "}" + value[start+len(found):]
	}
	return value
}

// addSecret adds a secret to the draft, and returns a reference to it by its index.
func (t *translator) addSecret(s secret) stack.Text {
	t.secrets = append(t.secrets, s)
	return stack.SecretRef(strconv.Itoa(len(t.secrets) - 1)).Text()
}

// literal returns s as a text, with this machine's stack root and home folder replaced by references.
func (t *translator) literal(s string) stack.Text {
	root, home := t.im.ws.Root(), t.im.ws.Machine.Home
	for start := range len(s) {
		startsPath := start == 0 || strings.ContainsRune("=,:; ", rune(s[start-1])) || strings.HasSuffix(s[:start], "://")
		if t.keepPaths || !startsPath {
			continue
		}
		if rest, inside := cutFolder(s[start:], root); inside && root != home {
			return stack.Literal(s[:start]) + appendPath(stack.RefRoot.Text(), t.literal(rest))
		}
		if rest, inside := cutFolder(s[start:], home); inside {
			return stack.Literal(s[:start]) + appendPath(stack.RefHome.Text(), t.literal(rest))
		}
	}
	return stack.Literal(s)
}

// cutFolder returns the rest of s, if s starts with the path of the folder. On Windows, that path may be written in
// another case or with slashes.
func cutFolder(s, folder string) (rest string, inside bool) {
	start, rest := s[:min(len(s), len(folder))], s[min(len(s), len(folder)):]
	inside = start == folder || runtime.GOOS == "windows" && strings.EqualFold(filepath.FromSlash(start), folder)
	return rest, inside && len(folder) > 1 && (rest == "" || strings.ContainsAny(rest[:1], `/\:;,`))
}

// appendPath joins two texts. Backslashes in a path that follows a reference become slashes, which work on every
// system.
func appendPath(text, rest stack.Text) stack.Text {
	continuesPath := strings.HasPrefix(string(rest), `\`) && !strings.Contains(string(rest), `"`)
	for _, ref := range []stack.Ref{stack.RefRoot, stack.RefHome, stack.RefProject} {
		if continuesPath && strings.HasSuffix(string(text), string(ref.Text())) {
			return text + stack.Text(strings.ReplaceAll(string(rest), `\`, "/"))
		}
	}
	return text + rest
}

// folder returns the server's working folder on this machine.
func (t *translator) folder() string { return t.im.resolve(cmp.Or(t.Cwd, stack.RefRoot.Text())) }

// resolve expands the path references in a text for this checkout.
func (im *importer) resolve(text stack.Text) string {
	root, home := im.ws.Root(), im.ws.Machine.Home
	return text.Bind(stack.RefRoot, root).Bind(stack.RefProject, root).Bind(stack.RefHome, home).String()
}
