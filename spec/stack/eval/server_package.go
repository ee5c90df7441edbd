package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

// serverPackage evaluates a server's package attributes. It returns nil if the server has no valid source.
func (e *evaluator) serverPackage(attrs hclsyntax.Attributes) *stack.Package {
	pkg := stack.Package{Overrides: e.StringMap(attrs["overrides"], attribute.Allow())}
	pkg.Version, _ = e.String(attrs["version"])
	pkg.Bin, _ = e.String(attrs["bin"])
	pkg.Via = attribute.Choice(e.Reader, attrs["via"], "", "npm", "pypi", "oci", "remote", stack.BundleKind)
	text, ok := e.String(attrs["source"])
	if !ok {
		return nil
	}
	rng := attrs["source"].Expr.Range()
	pkg.Source, ok = e.source(text, rng)
	if !ok {
		return nil
	}
	for _, name := range []string{"inputs", "via"} {
		fitsBundle := name == "inputs" && pkg.Source.Kind == stack.BundleKind
		if attr := attrs[name]; attr != nil && pkg.Source.Kind != stack.MCPRegistryKind && !fitsBundle {
			sources := "a source in an MCP registry"
			if name == "inputs" {
				sources += ", or with a bundle"
			}
			e.Fail(attr.NameRange, name+" goes with "+sources, `Remove it, or write source = "mcp:NAME".`)
		}
	}
	if err := e.Sources[pkg.Source.Kind](pkg); err != nil {
		e.Fail(rng, fmt.Sprintf("Invalid %s package", pkg.Source.Kind), asSentence(err))
	}
	return &pkg
}

// packageNames evaluates a list of exact package names, and sorts it.
func (e *evaluator) packageNames(attr *hclsyntax.Attribute) []string {
	texts, _ := e.TextList(attr, attribute.Allow())
	var names []string
	for _, text := range texts {
		name := text.String()
		// An @ is allowed only in first position, where it starts an npm scope rather than a version.
		if name == "" || strings.ContainsAny(name[1:], "@* ") || name == "*" {
			e.Fail(attr.Expr.Range(), attr.Name+" takes names of packages",
				`Name each in full, with no version, as in ["esbuild"].`)
		}
		names = append(names, name)
	}
	return sorted.Union(names)
}

// repository evaluates a repository's address, and normalises it to the form used in signing certificates.
func (e *evaluator) repository(attr *hclsyntax.Attribute) string {
	text, ok := e.String(attr)
	if !ok {
		return ""
	}
	text = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(text, "https://"), "/"), ".git")
	parts := strings.Split(text, "/")
	// The address needs a host name, an owner and a name, and nothing else such as a user, a port or a query.
	if len(parts) < 3 || !strings.Contains(parts[0], ".") || slices.Contains(parts, "") ||
		strings.ContainsAny(text, "@:*?# ") {
		e.FailWrongType(attr, "the address of a repository", `"github.com/OWNER/NAME"`)
	}
	return "https://" + text
}

// source splits a text of the form KIND:NAME, and reports the usual mistakes in it.
func (e *evaluator) source(text string, rng hcl.Range) (stack.Source, bool) {
	kind, name, hasKind := strings.Cut(text, ":")
	// An @ in first position starts an npm scope, not a version.
	at := strings.LastIndexByte(name, '@')
	switch {
	case !hasKind:
		e.Fail(rng, "Source does not say where the package is from",
			fmt.Sprintf("Put the kind of registry first, as in source = %q.", "npm:"+text))
	case strings.HasPrefix(name, "//"):
		e.Fail(rng, "Source is a URL", `Use url = "..." for a remote server, or source = "npm:PACKAGE" for a package.`)
	case e.Sources[kind] == nil:
		kinds := sorted.Keys(e.Sources)
		e.Fail(rng, fmt.Sprintf("Unknown kind of source %q", kind), diag.DidYouMean(kind, kinds, fmt.Sprintf(
			"This version of mcpm installs from %s. Use that, or start the server with command = [...].",
			strings.Join(kinds, ", "))))
	case name == "":
		e.Fail(rng, "Source names no package", fmt.Sprintf(`Write source = "%s:PACKAGE".`, kind))
	case at > 0 && !strings.ContainsAny(name[at:], ":/"):
		e.Fail(rng, "Source has a version in it",
			fmt.Sprintf("Write source = %q and, on the next line, version = %q.", kind+":"+name[:at], name[at+1:]))
	default:
		return stack.Source{Kind: kind, Name: name}, true
	}
	return stack.Source{}, false
}
