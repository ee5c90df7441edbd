package configfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// ErrNoURL is wrapped by the error for a URL server that a client's format cannot express.
var ErrNoURL = errors.New("the client has no entry for a server reached by URL")

// Normalize returns e as it will be read back from a file of this format. PassEnv is dropped if the format has no
// key for it, and Transport becomes the one that the client will assume. Errors never quote a value.
func (f *Format) Normalize(e Entry) (Entry, error) {
	if err := checkShape(e); err != nil {
		return Entry{}, err
	}
	if e.URL != "" && e.Transport == "" {
		e.Transport = stack.TransportHTTP
	}
	names := f.typeNamesFor(e)
	switch {
	case len(names) == 0 && len(f.HTTP) > 0:
		return Entry{}, fmt.Errorf("%w over SSE; use the server's streamable HTTP address", ErrNoURL)
	case len(names) == 0:
		return Entry{}, fmt.Errorf("%w; leave this client out of the server's clients", ErrNoURL)
	}
	e.Transport, _ = f.transport(e, names[0])
	if f.PassEnv == "" {
		e.PassEnv = nil
	}
	// The references that mcpm writes to forward a variable are meant to be expanded, so they are not checked.
	toCheck := e
	toCheck.Env = maps.Clone(e.Env)
	maps.DeleteFunc(toCheck.Env, func(name, value string) bool { return value != "" && value == f.forwarded(name) })
	if err := checkTexts(toCheck); err != nil {
		return Entry{}, err
	}
	return e, nil
}

// ForwardingEnv returns the env values with which an entry asks its client to pass on the named variables. It returns
// nil if the format has no such syntax.
func (f *Format) ForwardingEnv(names []string) map[string]string {
	if f.Forward == "" {
		return nil
	}
	env := map[string]string{}
	for _, name := range names {
		env[name] = f.forwarded(name)
	}
	return env
}

// forwarded returns the env value that makes the client pass on the named variable.
func (f *Format) forwarded(name string) string { return strings.Replace(f.Forward, "NAME", name, 1) }

// checkShape returns an error unless the entry's fields describe either a command or a URL that mcpm can write.
func checkShape(e Entry) error {
	switch {
	case e.Malformed || (e.Command == "") == (e.URL == ""):
		return errors.New("an entry needs either a command or a URL")
	case e.Cwd != "":
		return errors.New(
			"clients do not agree on a working folder, so an entry cannot set one; let mcpm launch the server")
	case e.URL == "" && len(e.Headers) > 0:
		return errors.New("an entry with a command cannot have headers")
	case e.URL != "" && len(e.Args)+len(e.Env)+len(e.PassEnv) > 0:
		return errors.New("an entry with a URL cannot have arguments or an environment")
	}
	return nil
}

// checkTexts applies [checkText] to every string in the entry.
func checkTexts(e Entry) error {
	for _, field := range []struct {
		description string
		texts       []string
	}{
		{"the command", []string{e.Command}},
		{"an argument", e.Args},
		{"the name of an environment variable", append(sorted.Keys(e.Env), e.PassEnv...)},
		{"the value of an environment variable", slices.Sorted(maps.Values(e.Env))},
		{"the URL", []string{e.URL}},
		{"the name of a header", sorted.Keys(e.Headers)},
		{"the value of a header", slices.Sorted(maps.Values(e.Headers))},
	} {
		for _, text := range field.texts {
			if err := checkText(field.description, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkText rejects text that a client would expand or cannot pass on. It checks for the syntax of every client,
// because several clients can read one file and no escape works in all of them.
func checkText(description, text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return fmt.Errorf("%s holds a NUL or is not UTF-8, which a client cannot pass on", description)
	}
	if pattern := expansionIn(text); pattern != "" {
		return fmt.Errorf("%s holds %q, which clients replace with a variable or a file; write it without that",
			description,
			pattern)
	}
	return nil
}

// expansionIn returns the syntax of a reference in text that some client would expand, such as "${", or "" if there is
// none.
func expansionIn(text string) string {
	for _, pattern := range [...]string{"${", "{env:", "{file:"} {
		if strings.Contains(text, pattern) {
			return pattern
		}
	}
	for i := range len(text) - 1 {
		if text[i] == '$' && isWordByte(text[i+1]) {
			return "$NAME"
		}
	}
	return ""
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
