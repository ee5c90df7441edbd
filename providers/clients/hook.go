package clients

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpm/spec/stack"
)

// The names under which mcpm's hooks are entries of a file. No server of a stack can have them.
const (
	// ShellHook runs before each command of the client's own shell, and each edit by its own file tools.
	ShellHook = "hook:shell"
	// PromptHook runs when the user sends a prompt.
	PromptHook = "hook:prompt"
)

// IsHook reports whether an entry's name is that of a hook.
func IsHook(name string) bool { return name == ShellHook || name == PromptHook }

// hookFiles says where a client keeps its hooks. The first user place that the machine has wins.
type hookFiles struct {
	format   *Format
	project  string
	user     []place
	nextStep string
}

// hookDialect is how a client lists hooks, what it tells them, and how it is answered.
type hookDialect struct {
	shellEvent, promptEvent string
	// shellTools is empty if the event is for shell commands alone.
	shellTools []string
	// fileTools write files. The hook sees them to keep redaction markers out.
	fileTools []string
	// flat says that an event lists its commands directly, not in groups with a matcher.
	flat bool
	// projectVariable holds the folder that the client was started in.
	projectVariable string
	// deny and ask are answers, in which REASON stands for a JSON string.
	deny, ask string
	// askModes lists the permission modes in which ask reaches a person.
	askModes []string
}

func (h *hookDialect) event(name string) string {
	if name == PromptHook {
		return h.promptEvent
	}
	return h.shellEvent
}

// HookFormat returns the format of the file with the client's hooks; nil if mcpm has none for it.
func (c *Client) HookFormat() *Format { return c.hooks.format }

// HookStep says in one sentence what the user has to do before the client runs a new hook.
func (c *Client) HookStep() string { return c.hooks.nextStep }

// WithHooks returns the ids of the clients that can take mcpm's hooks.
func WithHooks() (ids []string) {
	for _, c := range all {
		if c.HookFormat() != nil {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// LocateHooks is [Client.Locate] for the file with the client's hooks.
func (c *Client) LocateHooks(m Machine, scope stack.Scope, root string) string {
	if scope == stack.ScopeProject {
		return filepath.Join(root, filepath.FromSlash(c.hooks.project))
	}
	set := slices.IndexFunc(c.hooks.user, func(p place) bool { return m.resolve(p) != "" })
	return m.resolve(c.hooks.user[set])
}

// Hook returns the named hook's entry for a command, which the machine's shell is to run.
func (c *Client) Hook(name string, m Machine, argv []string) (Entry, error) {
	argv = slices.Clone(argv)
	for i, word := range argv {
		if m.system() == windows {
			argv[i] = strings.ReplaceAll(word, `\`, "/")
		}
		// Some clients expand $NAME themselves, and the shells of Windows share no way to quote.
		if strings.ContainsAny(word, "'$\n\r") || m.system() == windows && !isBareWord(argv[i]) {
			return Entry{}, fmt.Errorf("the path %q has a character that not every client's shell would take as it is", word)
		}
	}
	if !callsHook().MatchString(commandLine(argv)) {
		return Entry{}, errors.New(`mcpm knows its hooks by the program's name, and "mcpm" is not in it`)
	}
	entry := Entry{Command: argv[0], Args: argv[1:], Event: c.hooks.format.hooks.event(name)}
	if name == ShellHook {
		entry.Matcher = strings.Join(slices.Concat(c.hooks.format.hooks.shellTools, c.hooks.format.hooks.fileTools), "|")
	}
	return entry, nil
}

var (
	callsHook = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`mcpm[^/\\\s]*\s+hook(\s|$)`) })
	shellWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|\S+`) })
)

func isBareWord(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && !strings.ContainsRune("0123456789-_./:+", r)
	})
}

func commandLine(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if !isBareWord(word) {
			words[i] = "'" + word + "'"
		}
	}
	return strings.Join(words, " ")
}

// splitLine undoes [commandLine]. A line that was not written so is given whole.
func splitLine(line string) (argv []string, ok bool) {
	for _, word := range shellWord().FindAllString(line, -1) {
		argv = append(argv, strings.Trim(word, "'"))
	}
	if commandLine(argv) != line {
		return []string{line}, false
	}
	return argv, true
}
