package author

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"mcpm/providers/oci"
	"mcpm/spec/edit"
	"mcpm/spec/stack"
)

// ParseOperands fills in a server from the operands of "mcpm add", [NAME] [SOURCE[@VERSION] | URL], and the words
// after "--".
func ParseOperands(server *edit.Server, operands, afterDash []string) error {
	if len(operands) > 0 && !strings.ContainsAny(operands[0], ":/") {
		server.Name, operands = operands[0], operands[1:]
	}
	switch {
	case len(operands) > 1:
		return errors.New("put -- before the server's command or arguments")
	case len(operands) == 0 && len(afterDash) == 0:
		return errors.New("say what the server is: a source such as npm:PACKAGE, a URL, or -- and a command")
	case len(operands) == 0:
		server.Command = afterDash
	case strings.HasPrefix(operands[0], stack.BundleKind+":"):
		server.Source, server.Args = operands[0], afterDash
		server.Name = cmp.Or(server.Name, nameFromSource(bundleSuffix().ReplaceAllString(server.Source, "")))
	case strings.Contains(operands[0], "://"):
		server.URL, server.Args = operands[0], afterDash
	default:
		source, version := cutVersion(operands[0])
		if version != "" && server.Version != "" {
			return errors.New("give the version once, in the source or with --version")
		}
		server.Source, server.Version, server.Args = source, version+server.Version, afterDash
		server.Name = cmp.Or(server.Name, nameFromSource(server.Source))
	}
	if server.Name == "" {
		return errors.New("give the server a name")
	}
	return nil
}

// cutVersion splits SOURCE@VERSION. The version is empty if the text has none.
func cutVersion(text string) (source, version string) {
	if image, isImage := strings.CutPrefix(text, "oci:"); isImage {
		image, version = oci.CutVersion(image)
		return "oci:" + image, version
	}
	// An @ at the start of the name begins an npm scope, not a version.
	if at := strings.LastIndex(text, "@"); at > strings.Index(text, ":")+1 {
		return text[:at], text[at+1:]
	}
	return text, ""
}

// nameFromSource derives a server name from a source, without the words "mcp" and "server". Both npm:@acme/server-files
// and npm:@files/mcp give "files".
func nameFromSource(source string) string {
	name := source[strings.Index(source, ":")+1:]
	distinctive := func(text string) string {
		words := strings.Split(slugify(text), "-")
		return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "mcp" || word == "server" }),
			"-")
	}
	return cmp.Or(distinctive(path.Base(name)), distinctive(name))
}

// slugify returns the letters and digits of a text in lower case, with a hyphen between its words.
func slugify(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return strings.Join(words, "-")
}
