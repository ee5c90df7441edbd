package importer

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"mcpm/providers/clients"
	"mcpm/spec/credential"
	"mcpm/spec/stack"
)

// reference is a placeholder, such as ${env:NAME}, that a client may expand.
type reference struct {
	// kinds lists the syntaxes that the placeholder belongs to. A client must support one of them to expand it.
	kinds clients.Expansions
	// At most one of these is set: an environment variable, an input that the client prompts for, or a built-in
	// variable of the editor.
	variable, input, builtIn string
	// If optional is true, fallback is used when the variable is unset.
	fallback string
	optional bool
}

var variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })

func isVariableName(name string) bool { return variableName().MatchString(name) }

// editorVariable matches the built-in variables of VS Code and editors derived from it.
var editorVariable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(workspace[A-Z]\w*|userHome|pathSeparator|/|cwd|(relativeF|f)ile([A-Z]\w*)?|execPath)$`)
})

func parseReference(written string) reference {
	inner := strings.Trim(written, "${}% ")
	prefix, rest, prefixed := strings.Cut(inner, ":")
	name, fallback, optional := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(written, "${"), "}"), ":-")
	switch {
	case strings.HasPrefix(written, "${{"):
		return reference{kinds: clients.ContinueSecrets, input: inner[strings.LastIndexByte(inner, '.')+1:]}
	case strings.HasPrefix(written, "{env:"):
		return reference{kinds: clients.OpenCodeBraces, variable: rest}
	case strings.HasPrefix(written, "{"):
		return reference{kinds: clients.OpenCodeBraces}
	case strings.HasPrefix(written, "%"):
		return reference{variable: inner}
	case !strings.HasPrefix(written, "${"):
		return reference{kinds: clients.BareNames, variable: inner}
	case editorVariable().MatchString(inner):
		return reference{kinds: clients.EditorVariables, builtIn: inner}
	case isVariableName(name):
		return reference{kinds: clients.Braces, variable: name, fallback: fallback, optional: optional}
	case prefixed && prefix == "env" && isVariableName(rest):
		return reference{kinds: clients.EnvPrefix, variable: rest}
	case prefixed && prefix == "input":
		return reference{kinds: clients.EditorVariables, input: rest}
	}
	return reference{kinds: clients.EditorVariables}
}

// isExpanded reports whether the client, or cmd.exe, expands a reference before the server sees it.
func (t *translator) isExpanded(written string, ref reference) bool {
	if strings.HasPrefix(written, "%") {
		return t.launch.ThroughCmd && (t.inArguments || strings.Contains(t.launch.Command, written)) &&
			t.isCmdVariable(ref.variable)
	}
	return t.expands.Has(ref.kinds)
}

// isCmdVariable reports whether %name% is a variable, rather than the text between two percent-escapes of a URL.
func (t *translator) isCmdVariable(name string) bool {
	_, own := t.launch.Env[name]
	return own || t.getenv(name) != "" || len(name) > 2 && !percentEscape().MatchString(name)
}

var percentEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Fa-f][0-9]|^[A-F]{2}[a-z0-9]`)
})

// translateReference translates one reference in a value. The arguments before and after hold the text around it.
func (t *translator) translateReference(at location, before, written, after string) stack.Text {
	if number := strings.TrimSuffix(strings.TrimPrefix(written, "${"+secretMarker), "}"); isNumber(number) {
		return stack.SecretRef(number).Text()
	}
	ref := parseReference(written)
	_, own := t.launch.Env[ref.variable]
	isShellSyntax := strings.HasPrefix(written, "$") && ref.kinds.Has(clients.Braces|clients.BareNames)
	switch {
	case t.shell && isShellSyntax:
		if !own && t.pathFor(ref) == "" {
			t.passVariables(ref.variable)
		}
		return stack.Literal(written)
	case own && t.inArguments && isShellSyntax && t.getenv(ref.variable) == "" && !ref.optional:
		// The client does not expand this reference, but a program such as mcp-remote does, from the entry's env.
		return stack.Literal(written)
	case !t.isExpanded(written, ref):
		return t.keepUnexpanded(at, written, before+after == "", own)
	case t.pathFor(ref) != "":
		return t.pathFor(ref)
	}
	return t.secretFor(at, ref, isCredentialPosition(at, before, after))
}

// isCredentialPosition reports whether a reference stands where a credential belongs: as a URL's password, after
// "Bearer" or "Basic", or as the whole value of a credential-like name.
func isCredentialPosition(at location, before, after string) bool {
	if after != "" {
		return strings.HasSuffix(before, ":") && strings.HasPrefix(after, "@")
	}
	scheme := strings.ToLower(strings.TrimSpace(before))
	return scheme == "" && credential.IsCredentialName(at.name) || strings.HasSuffix(scheme, "bearer") ||
		strings.HasSuffix(scheme, "basic")
}

// keepUnexpanded handles text that looks like a reference but that the client does not expand. It adds no note for
// a variable that the entry sets, because the server may expand that variable itself.
func (t *translator) keepUnexpanded(at location, written string, whole, own bool) stack.Text {
	if whole && credential.IsCredentialName(at.name) && !strings.Contains(written, "{") &&
		written != strings.ToUpper(written) {
		return t.addSecret(secret{hint: at.name, generic: at.generic, value: written}) // A password like $ecret.
	}
	if !own && (whole || strings.HasPrefix(written, "${")) && t.client != nil {
		t.addNote(fmt.Sprintf("%s does not fill in the reference in %s, so the server gets it as it is written",
			t.client.Title, at.label))
	}
	return stack.Literal(written)
}

// pathFor returns the stack's equivalent of a reference to a path, or "" if there is none.
func (t *translator) pathFor(ref reference) stack.Text {
	switch ref.builtIn + "|" + strings.ToUpper(ref.variable) {
	case "workspaceFolder|", "workspaceRoot|", "|PWD", "|CD":
		return t.project.Text()
	case "|CLAUDE_PROJECT_DIR":
		// Claude Code sets this variable only for the server, so its own expansion always uses the default.
		if ref.optional && ref.fallback != "" {
			return stack.Literal(ref.fallback)
		}
		return t.project.Text()
	case "userHome|", "|HOME", "|USERPROFILE":
		return stack.RefHome.Text()
	case "pathSeparator|", "/|":
		return "/"
	}
	return ""
}

// secretFor turns a reference to a credential into a secret, and rejects the draft for any other reference. An
// ordinary setting must not become a secret, because the guard would redact its value from tool results.
func (t *translator) secretFor(at location, ref reference, isCredential bool) stack.Text {
	value := t.getenv(ref.variable)
	switch {
	case ref.input != "" && (isCredential || credential.IsCredentialName(ref.input)):
		return t.addSecret(secret{hint: ref.input})
	case ref.input != "":
		t.reject(fmt.Sprintf(
			"its client asks for a setting in %s, which a stack cannot do; write the value there and import again",
			at.label))
	case ref.variable == "":
		t.reject(at.label + " has a reference of its client's that a stack has no form for")
	case !holdsCredential(ref.variable, value, isCredential):
		t.reject(fmt.Sprintf("%s reads the setting %s, and a stack can pass one on only as a variable of the same name",
			at.label, ref.variable))
	case ref.optional:
		t.reject(fmt.Sprintf("%s can do without %s, and a secret there could not", at.label, ref.variable))
	case value == "":
		t.reject(fmt.Sprintf(
			"%s reads %s, which is not set here, and mcpm starts no server without its secrets; set it and import again",
			at.label, ref.variable))
	default:
		if t.client != nil && t.format.ForwardingEnv(nil) != nil {
			t.passVariables(ref.variable)
		}
		return t.addSecret(secret{hint: ref.variable, env: ref.variable})
	}
	return ""
}

// holdsCredential reports whether a variable is a credential, judging by its name, its value or where it is used. A
// value that is clearly a setting overrides the other signs.
func holdsCredential(name, value string, byPosition bool) bool {
	return !credential.IsSetting(name, value) &&
		(byPosition || credential.IsCredentialName(name) || credential.Inline(name, value) != "")
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
