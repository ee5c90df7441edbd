package importer

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"mcpm/plan/inventory/launcher"
	"mcpm/plan/supply"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/stack"
	"mcpm/spec/stack/eval"
)

// serverSettings holds the attributes of a server block that determine which program runs, and how.
type serverSettings struct {
	Source, Version, Bin, Via, URL string
	Transport                      stack.Transport
	Command, Args                  []stack.Text
	Cwd                            stack.Text
	Env, Headers                   map[string]stack.Text
	PassEnv                        []string
	// Direct is true if the clients connect to the URL without going through mcpm.
	Direct bool
}

func settingsOf(declared stack.Server) serverSettings {
	d := serverSettings{Cwd: declared.Cwd, Args: declared.Args, Env: declared.Env, PassEnv: declared.PassEnv}
	if d.Cwd == stack.RefRoot.Text() {
		d.Cwd = ""
	}
	switch {
	case declared.Package != nil:
		pkg := declared.Package
		d.Source, d.Version, d.Bin, d.Via = pkg.Source.String(), pkg.Version, pkg.Bin, pkg.Via
	case declared.Remote != nil:
		d.URL, d.Headers = declared.Remote.URL, map[string]stack.Text{}
		if declared.Remote.Transport == stack.TransportSSE {
			d.Transport = stack.TransportSSE
		}
		maps.Copy(d.Headers, declared.SecretHeaders)
		for name, value := range declared.Remote.Headers {
			d.Headers[name] = stack.Literal(value)
		}
	default:
		d.Command, d.Args = declared.Command[:1], slices.Concat(declared.Command[1:], declared.Args)
	}
	return d
}

// programPart is the label, in [serverSettings.parts], for the source, URL or program.
const programPart = "what it runs"

// parts returns every value of the settings, keyed by a label for messages, so that two servers can be
// compared.
func (d serverSettings) parts() map[string]stack.Text {
	parts := map[string]stack.Text{
		programPart: stack.Literal(d.Source+" "+d.Bin+" "+d.Via+" "+d.URL+" "+string(d.Transport)) + cmp.Or(d.Command...),
		"version":   stack.Literal(d.Version), "cwd": d.Cwd, "pass_env": stack.Literal(strings.Join(d.PassEnv, " ")),
	}
	// The "=" makes an empty value differ from an absent one.
	for i, arg := range d.Args {
		parts["argument "+strconv.Itoa(i+1)] = "=" + arg
	}
	for kind, values := range map[string]map[string]stack.Text{"env ": d.Env, "header ": d.Headers} {
		for name, value := range values {
			parts[kind+name] = "=" + value
		}
	}
	return parts
}

// withSecrets returns a copy of the settings with each secret renamed.
func (d serverSettings) withSecrets(rename func(string) string) serverSettings {
	text := func(t stack.Text) stack.Text { return renameSecrets(t, rename) }
	d.Args = slices.Clone(d.Args)
	for i, arg := range d.Args {
		d.Args[i] = text(arg)
	}
	for _, values := range []*map[string]stack.Text{&d.Env, &d.Headers} {
		*values = maps.Clone(*values)
		for name, value := range *values {
			(*values)[name] = text(value)
		}
	}
	return d
}

// renameSecrets returns the text with the secret of each reference renamed.
func renameSecrets(t stack.Text, rename func(string) string) stack.Text {
	const mark = "\x00"
	renamed := stack.Literal(t.Expand(func(stack.Ref) string { return mark }))
	for _, ref := range t.Refs() {
		if name, isSecret := ref.Secret(); isSecret {
			ref = stack.SecretRef(rename(name))
		}
		renamed = stack.Text(strings.Replace(string(renamed), mark, string(ref.Text()), 1))
	}
	return renamed
}

// block returns the server block without pass_env, env and headers, which [serverSettings.withEnvironment] adds.
func (d serverSettings) block(name string) edit.Block {
	block := edit.Block{Kind: "server", Name: name}
	block.Set("source", edit.String(d.Source))
	block.Set("version", edit.String(d.Version))
	block.Set("bin", edit.String(d.Bin))
	block.Set("via", edit.String(d.Via))
	block.Set("url", edit.String(d.URL))
	block.Set("transport", edit.String(string(d.Transport)))
	block.Set("command", edit.List(d.Command, edit.Text))
	block.Set("args", edit.List(d.Args, edit.Text))
	if d.Cwd != "" {
		block.Set("cwd", edit.Text(d.Cwd))
	}
	if d.Direct {
		block.Set("launch", edit.String(string(stack.LaunchDirect)))
	}
	return block
}

// withEnvironment adds pass_env, env and headers, which read best at the end of a block.
func (d serverSettings) withEnvironment(block edit.Block) edit.Block {
	block.Set("pass_env", edit.List(d.PassEnv, edit.String))
	block.Set("env", edit.Map(d.Env))
	block.Set("headers", edit.Map(d.Headers))
	return block
}

// whyInvalid says why a stack would reject the settings, or returns "". Checking each server alone keeps one
// bad entry from failing the whole import.
func (d serverSettings) whyInvalid(entryName string) string {
	d = d.withSecrets(func(string) string { return "any" })
	trial := d.block("trial")
	trial.Set("entry_name", edit.String(entryName))
	text := edit.Join([]edit.Block{
		{Kind: "stack", Name: "trial"}, {Kind: "secret", Name: "any"}, d.withEnvironment(trial),
	})
	if !norm.NFC.IsNormalString(text) {
		return "it has an accent written as a separate Unicode character, which a stack would merge with its letter"
	}
	_, err := eval.Evaluate(eval.Options{
		Stack: diag.File{Name: stack.FileName, Data: []byte(text + "\n")}, Sources: supply.Checks,
	})
	if invalid, ok := errors.AsType[*diag.Error](err); ok {
		return "a stack would refuse it: " + invalid.Diagnostics[0].Summary
	}
	return ""
}

func whySourceInvalid(pkg launcher.Package) string {
	return serverSettings{Source: pkg.Source, Version: pkg.Version, Bin: pkg.Bin}.whyInvalid("")
}
