package importer

import (
	"fmt"
	"strings"

	"mcpm/providers/clients"
	"mcpm/spec/credential"
	"mcpm/spec/lazy"
	"mcpm/spec/stack"
)

// reference is a placeholder, such as ${env:NAME}, that a client may expand.
type reference struct {
	// kinds lists the syntaxes that the placeholder belongs to. A client expands the placeholder only if it supports
	// one of them.
	kinds clients.Expansions
	// At most one of these is set: an environment variable, an input that the client prompts for, or a built-in
	// variable of the editor.
	variable, input, builtIn string
	// If optional is true, fallback is used when the variable is unset.
	fallback string
	optional bool
}

var variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)

func isVariableName(name string) bool { return variableName().MatchString(name) }

// editorVariable matches the built-in variables of VS Code and editors derived from it.
var editorVariable = lazy.Regexp(
	`^(workspace[A-Z]\w*|userHome|pathSeparator|/|cwd|(relativeF|f)ile([A-Z]\w*)?|execPath)$`)

// parseReference recognises the syntax of a placeholder. An unknown one has no variable, input or built-in name.
func parseReference(placeholder string) reference {
	inner := strings.Trim(placeholder, "${}% ")
	prefix, argument, prefixed := strings.Cut(inner, ":")
	name, fallback, optional := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(placeholder, "${"), "}"), ":-")
	switch {
	case strings.HasPrefix(placeholder, "${{"):
		return reference{kinds: clients.ContinueSecrets, input: inner[strings.LastIndexByte(inner, '.')+1:]}
	case strings.HasPrefix(placeholder, "{env:"):
		return reference{kinds: clients.OpenCodeBraces, variable: argument}
	case strings.HasPrefix(placeholder, "{"):
		return reference{kinds: clients.OpenCodeBraces}
	case strings.HasPrefix(placeholder, "%"):
		return reference{variable: inner}
	case !strings.HasPrefix(placeholder, "${"):
		return reference{kinds: clients.BareNames, variable: inner}
	case editorVariable().MatchString(inner):
		return reference{kinds: clients.EditorVariables, builtIn: inner}
	case isVariableName(name):
		return reference{kinds: clients.Braces, variable: name, fallback: fallback, optional: optional}
	case prefixed && prefix == "env" && isVariableName(argument):
		return reference{kinds: clients.EnvPrefix, variable: argument}
	case prefixed && prefix == "input":
		return reference{kinds: clients.EditorVariables, input: argument}
	}
	return reference{kinds: clients.EditorVariables}
}

// isExpanded reports whether the client, or cmd.exe, expands a reference before the server sees it.
func (t *translator) isExpanded(placeholder string, ref reference) bool {
	if strings.HasPrefix(placeholder, "%") {
		return t.launch.ThroughCmd && (t.inArguments || strings.Contains(t.launch.Command, placeholder)) &&
			t.isCmdVariable(ref.variable)
	}
	return t.expands.Has(ref.kinds)
}

// isCmdVariable reports whether %name% is a variable, rather than the text between two percent-escapes of a URL.
func (t *translator) isCmdVariable(name string) bool {
	_, setByEntry := t.launch.Env[name]
	return setByEntry || t.getenv(name) != "" || len(name) > 2 && !percentEscape().MatchString(name)
}

// percentEscape matches text that starts like the hex digits of an escape, as "2Fpath" or "C3" do.
var percentEscape = lazy.Regexp(`^[A-Fa-f][0-9]|^[A-F]{2}[a-z0-9]`)

// translateReference translates one placeholder in a value. before and after are the text on either side of the
// placeholder.
func (t *translator) translateReference(loc location, before, placeholder, after string) stack.Text {
	// The placeholder may be one that the import itself put in the place of a credential.
	if number := strings.TrimSuffix(strings.TrimPrefix(placeholder, "${"+secretMarker), "}"); isNumber(number) {
		return stack.SecretRef(number).Text()
	}
	ref := parseReference(placeholder)
	_, setByEntry := t.launch.Env[ref.variable]
	isCmdSyntax := strings.HasPrefix(placeholder, "%")
	if isCmdSyntax && t.inArguments && t.launch.Program() == "cmd" {
		return t.leaveToCmd(placeholder, ref, setByEntry)
	}
	isShellSyntax := ref.kinds.Has(clients.Braces | clients.BareNames)
	switch {
	case t.inShellCommand && isShellSyntax:
		if !setByEntry && t.pathFor(ref) == "" {
			t.passVariables(ref.variable)
		}
		return stack.Literal(placeholder)
	case setByEntry && t.inArguments && isShellSyntax && t.getenv(ref.variable) == "" && !ref.optional:
		// The client does not expand this reference, but a program such as mcp-remote does, from the entry's env.
		return stack.Literal(placeholder)
	case !t.isExpanded(placeholder, ref):
		return t.keepUnexpanded(loc, placeholder, before+after == "", setByEntry)
	case setByEntry && isCmdSyntax:
		t.reject(fmt.Sprintf("cmd fills in %s from the entry's own variables; write the value into %s and import again",
			ref.variable, loc.label))
		return ""
	case t.pathFor(ref) != "":
		return t.pathFor(ref)
	}
	return t.secretFor(loc, ref, isCredentialPosition(loc, before, after))
}

// leaveToCmd handles %NAME% in a command that still starts cmd.exe. A server inherits no credential, so a variable that
// holds one has to be passed on.
func (t *translator) leaveToCmd(placeholder string, ref reference, setByEntry bool) stack.Text {
	const inCredentialPosition = false
	if !setByEntry && isVariableName(ref.variable) &&
		holdsCredential(ref.variable, t.getenv(ref.variable), inCredentialPosition) {
		t.passVariables(ref.variable)
	}
	return stack.Literal(placeholder)
}

// isCredentialPosition reports whether a reference stands where a credential belongs: as a URL's password, after
// "Bearer" or "Basic", or as the whole value of a credential-like name.
func isCredentialPosition(loc location, before, after string) bool {
	if after != "" {
		return strings.HasSuffix(before, ":") && strings.HasPrefix(after, "@")
	}
	scheme := strings.ToLower(strings.TrimSpace(before))
	return scheme == "" && credential.IsCredentialName(loc.name) || strings.HasSuffix(scheme, "bearer") ||
		strings.HasSuffix(scheme, "basic")
}

// keepUnexpanded handles text that looks like a reference but that the client does not expand. It adds no note for
// a variable that the entry sets, because the server may expand that variable itself.
func (t *translator) keepUnexpanded(loc location, placeholder string, isWholeValue, setByEntry bool) stack.Text {
	if isWholeValue && credential.IsCredentialName(loc.name) && !strings.Contains(placeholder, "{") &&
		placeholder != strings.ToUpper(placeholder) {
		// The value is a literal password, such as $ecret.
		return t.addSecret(secret{nameHint: loc.name, needsPrefix: loc.needsPrefix, value: placeholder})
	}
	if !setByEntry && (isWholeValue || strings.HasPrefix(placeholder, "${")) && t.client != nil {
		t.addNote(fmt.Sprintf("%s does not fill in the reference in %s, so the server gets it as it is written",
			t.client.Title, loc.label))
	}
	return stack.Literal(placeholder)
}

// pathFor returns the stack's equivalent of a reference to a path, or "" if there is none.
func (t *translator) pathFor(ref reference) stack.Text {
	// The editor's variables are on the left of the bar, and environment variables on the right.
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

// secretFor turns a reference to a credential into a secret, and rejects the draft for any other reference. An ordinary
// setting must not become a secret, because the guard would redact its value from tool results.
func (t *translator) secretFor(loc location, ref reference, inCredentialPosition bool) stack.Text {
	value := t.getenv(ref.variable)
	switch {
	case ref.input != "" && (inCredentialPosition || credential.IsCredentialName(ref.input)):
		return t.addSecret(secret{nameHint: ref.input})
	case ref.input != "":
		t.reject(fmt.Sprintf(
			"its client asks for a setting in %s, which a stack cannot do; write the value there and import again",
			loc.label))
	case ref.variable == "":
		t.reject(loc.label + " uses a placeholder of its client that a stack cannot express")
	case !holdsCredential(ref.variable, value, inCredentialPosition):
		t.reject(fmt.Sprintf("%s reads the setting %s, and a stack can pass a setting only as a variable of the same name",
			loc.label, ref.variable))
	case ref.optional:
		t.reject(fmt.Sprintf("%s treats %s as optional, but a secret in a stack is always required", loc.label,
			ref.variable))
	case value == "":
		t.reject(fmt.Sprintf(
			"%s reads %s, which is not set here, and mcpm starts no server without its secrets; set it and import again",
			loc.label, ref.variable))
	default:
		// If the client's format can forward a variable, have the entry pass this one to mcpm, which reads the secret.
		if t.client != nil && t.format.ForwardingEnv(nil) != nil {
			t.passVariables(ref.variable)
		}
		return t.addSecret(secret{nameHint: ref.variable, env: ref.variable})
	}
	return ""
}

// holdsCredential reports whether a variable is a credential, judging by its name, its value, or its position (see
// isCredentialPosition). A value that is clearly a setting overrides the other signs.
func holdsCredential(name, value string, inCredentialPosition bool) bool {
	return !credential.IsSetting(name, value) &&
		(inCredentialPosition || credential.IsCredentialName(name) || credential.Inline(name, value) != "")
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
