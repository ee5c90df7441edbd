package edit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"mcpm/spec/diag"
	"mcpm/spec/guarding"
	"mcpm/spec/host"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

// Server is a server block to be written. Its strings are literal, except that
// ${path.NAME} and ${var.NAME} in Command, Args and Env are references.
type Server struct {
	Name, Source, Version, URL string
	Command, Args              []string
	Env                        map[string]string
	// SecretEnv maps an environment variable to the name of a secret.
	SecretEnv map[string]string
	// Via chooses among the packages and URLs of an entry in an MCP registry.
	Via string
	// Inputs and SecretInputs apply to a registry entry or a bundle. An input with several values is written as a list.
	Inputs       map[string][]string
	SecretInputs map[string]string
	Clients      []string
	// SecretArgs names the secrets that are passed as arguments, after Args.
	SecretArgs []string
	// Brokered maps a secret to the hosts to which mcpm sends it for the server. It applies only to the secrets that the
	// file does not declare yet.
	Brokered map[string]stack.Brokering
	// PassEnv names the variables that the server gets from the client's environment.
	PassEnv []string
	Cwd     stack.Text
	// Flow holds the server's flow block, which labels its tools for the guard.
	Flow guarding.Flow
	// Browser, if set, is the path of a browser. It becomes the default of a new variable, to which Args or Env refer
	// with [Server.BrowserRef].
	Browser string
}

func browserVariable(server string) string { return strings.ReplaceAll(server, "-", "_") + "_browser" }

// BrowserRef refers to the variable that holds the path of the server's browser.
func (s Server) BrowserRef() stack.Ref { return stack.Ref("var." + browserVariable(s.Name)) }

// Texts returns the arguments and variables that the block gives its server, with the default browser filled in.
func (s Server) Texts() (args []stack.Text, env map[string]stack.Text) {
	withBrowser := func(text stack.Text) stack.Text {
		if s.Browser == "" {
			return text
		}
		return text.Bind(s.BrowserRef(), s.Browser)
	}
	for _, arg := range s.arguments() {
		args = append(args, withBrowser(arg))
	}
	env = TextsOf(s.Env, s.SecretEnv)
	for name, value := range env {
		env[name] = withBrowser(value)
	}
	return args, env
}

func (s Server) arguments() (args []stack.Text) {
	for _, arg := range s.Args {
		args = append(args, ParseText(arg))
	}
	for _, secret := range s.SecretArgs {
		args = append(args, stack.SecretRef(secret).Text())
	}
	return args
}

// AddServer returns the file with a server block at its end, after a block for
// each of the server's secrets that the file does not declare yet.
func AddServer(file diag.File, s Server) ([]byte, error) {
	body, err := parse(file)
	if err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	if existing := blocksOf(body, "server")[s.Name]; existing != nil {
		return nil, fmt.Errorf(`%s:%d: there is already a server %q; choose another name, or run "mcpm remove %[3]s" first`,
			file.Name, existing.TypeRange.Start.Line, s.Name)
	}
	var blocks []string
	declared := blocksOf(body, "secret")
	for _, name := range s.Secrets() {
		if declared[name] == nil {
			block := Block{Kind: "secret", Name: name}
			block.SetBrokering(s.Brokered[name])
			blocks = append(blocks, block.String())
		}
	}
	if variable := browserVariable(s.Name); s.Browser != "" && blocksOf(body, "variable")[variable] == nil {
		block := Block{Kind: "variable", Name: variable}
		block.Set("description", String("The path of Chrome or Chromium. Set your own in "+stack.LocalFileName+"."))
		block.Set("default", String(s.Browser))
		blocks = append(blocks, block.String())
	}
	return appendText(file, strings.Join(append(blocks, s.block()), "\n\n")), nil
}

// appendText returns the file with a blank line and then the added text at its end, in the file's line endings.
func appendText(file diag.File, added string) []byte {
	switch text := file.Text(); {
	case len(text) == 0:
		added += "\n"
	case bytes.HasSuffix(text, []byte("\n")):
		added = "\n" + added + "\n"
	default: // The file still gets no final newline, so that removing the block restores it exactly.
		added = "\n\n" + added
	}
	added = withLineEnds(added, file)
	if added[0] == '\n' && bytes.HasSuffix(file.Data, []byte("\r")) {
		added = "\r" + added // Without this, the file's final CR would become part of a CRLF.
	}
	return slices.Concat(file.Data, []byte(added))
}

// Secrets lists the names of the secrets that the server uses, sorted.
func (s Server) Secrets() []string {
	names := slices.AppendSeq(slices.Collect(maps.Values(s.SecretEnv)), maps.Values(s.SecretInputs))
	return sorted.Union(names, s.SecretArgs)
}

// SetBrokering adds the hosts and header attributes of a secret, if it has them.
func (b *Block) SetBrokering(brokering stack.Brokering) {
	b.Set("hosts", List(brokering.Hosts, func(to host.Pattern) Expression { return String(to.String()) }))
	b.Set("header", String(brokering.Header))
}

// check rejects a server that cannot be written correctly.
func (s Server) check() error {
	if err := stack.CheckName(s.Name); err != nil {
		return err
	}
	for _, variable := range sorted.Keys(s.SecretEnv) {
		if err := stack.CheckReferenceName(s.SecretEnv[variable]); err != nil {
			// The error omits the name, which may be the secret's value given by mistake.
			return fmt.Errorf("the secret for %q has no valid name; give a name such as github_token, not the value",
				variable)
		}
		if _, both := s.Env[variable]; both {
			return fmt.Errorf("%q is given both a value and a secret; keep one", variable)
		}
	}
	if slices.ContainsFunc(s.SecretArgs, func(name string) bool { return stack.CheckReferenceName(name) != nil }) {
		return errors.New("the secret for an argument has no valid name; give a name such as database_url, not the value")
	}
	for _, id := range s.Clients {
		if !hclsyntax.ValidIdentifier(id) {
			return fmt.Errorf("%q is not the id of a client; use one such as claude-code", id)
		}
	}
	texts := slices.Concat([]string{s.Source, s.Version, s.URL}, s.Command, s.Args, slices.Collect(maps.Values(s.Env)),
		slices.Concat(slices.Collect(maps.Values(s.Inputs))...))
	if !utf8.ValidString(strings.Join(texts, " ")) {
		return errors.New("a stack holds only UTF-8 text; check the encoding of the arguments")
	}
	return nil
}

// block returns the source text of the server's block.
func (s Server) block() string {
	var out bytes.Buffer
	attribute := func(name, value string, present bool) {
		if present {
			fmt.Fprintf(&out, "%s = %s\n", name, value)
		}
	}
	fmt.Fprintf(&out, "server %s {\n", syntax.Quote(s.Name))
	attribute("source", syntax.Quote(s.Source), s.Source != "")
	attribute("version", syntax.Quote(s.Version), s.Version != "")
	attribute("via", syntax.Quote(s.Via), s.Via != "")
	attribute("url", syntax.Quote(s.URL), s.URL != "")
	attribute("command", listExpression(s.Command, templateExpression), len(s.Command) > 0)
	attribute("args", listExpression(s.Args, templateExpression, s.SecretArgs...), len(s.Args)+len(s.SecretArgs) > 0)
	attribute("cwd", string(Text(s.Cwd)), s.Cwd != "")
	attribute("clients", listExpression(s.Clients, func(id string) string { return "client." + id }), len(s.Clients) > 0)
	attribute("pass_env", listExpression(s.PassEnv, syntax.Quote), len(s.PassEnv) > 0)
	attribute("env", valuesObject(s.Env, s.SecretEnv), len(s.Env)+len(s.SecretEnv) > 0)
	attribute("inputs", inputsObject(s.Inputs, s.SecretInputs), len(s.Inputs)+len(s.SecretInputs) > 0)
	if !s.Flow.IsZero() {
		fmt.Fprintf(&out, "\n%s\n", flowBlock(s.Flow))
	}
	out.WriteString("}")
	return string(hclwrite.Format(out.Bytes()))
}

// valuesObject returns the source of a map that has the plain values, and a reference to each of the secrets.
func valuesObject(plain, secrets map[string]string) string {
	expressions := map[string]string{}
	for name, value := range plain {
		expressions[name] = templateExpression(value)
	}
	for name, secret := range secrets {
		expressions[name] = "secret." + secret
	}
	return objectExpression(expressions)
}

func inputsObject(plain map[string][]string, secrets map[string]string) string {
	expressions := map[string]string{}
	for name, values := range plain {
		expressions[name] = listExpression(values, templateExpression)
		if len(values) == 1 {
			expressions[name] = templateExpression(values[0])
		}
	}
	for name, secret := range secrets {
		expressions[name] = "secret." + secret
	}
	return objectExpression(expressions)
}
