package configfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpm/spec/lazy"
)

// These are the entry names of mcpm's hooks. They are not valid names for a stack's servers.
const (
	// ShellHook runs before the client runs a shell command, edits a file or fetches a page with a built-in tool.
	ShellHook = "hook:shell"
	// ResultHook runs after the client has run a shell command, read a file, or fetched a page.
	ResultHook = "hook:result"
	// PromptHook runs when the user sends a prompt.
	PromptHook = "hook:prompt"
	// SessionHook runs when a session starts.
	SessionHook = "hook:session"
)

var hookNames = []string{ShellHook, ResultHook, PromptHook, SessionHook}

// IsHook reports whether an entry's name is that of a hook.
func IsHook(name string) bool { return slices.Contains(hookNames, name) }

// HookDialect describes how a client configures hooks, which events it sends them, and which answers it understands.
type HookDialect struct {
	// These are the client's names for the events that run [ShellHook], [ResultHook], [PromptHook] and [SessionHook].
	ShellEvent, ResultEvent, PromptEvent, SessionEvent string
	// ShellTools names the tools that run shell commands.
	ShellTools []string
	// FileTools names the tools that write files. The hook checks their input, so that the placeholder for a redacted
	// secret is not written to a file.
	FileTools []string
	// ReadTools, FetchTools and SearchTools name the tools that read files, fetch pages and search the web.
	ReadTools, FetchTools, SearchTools []string
	// Flat is true if an event lists its commands directly, instead of in groups with a matcher. ShellEvent then fires
	// only for shell commands.
	Flat bool
	// ProjectVariable names the environment variable with the folder that the client was started in.
	ProjectVariable string
	// Deny, Ask and Notice are templates for the hook's answers. REASON stands for a JSON string.
	Deny, Ask, Notice string
	// AskModes lists the permission modes in which the ask answer reaches a person.
	AskModes []string
	// FailureBlocks is true if a client that runs these hooks stops the command when a hook cannot start. The hook's
	// command line then ends in [alwaysSucceed], so that the client can still run commands for a teammate who has not
	// installed mcpm.
	FailureBlocks bool
}

// alwaysSucceed ends a command line so that it exits with 0. Unlike "|| exit 0", it works in sh and in every version of
// PowerShell. It would fail in cmd.exe, but no client that needs it uses cmd.exe.
var alwaysSucceed = []string{commandSeparator, "exit", "0"}

const commandSeparator = ";"

// Words returns the words of the command line that runs argv as a hook.
func (h *HookDialect) Words(argv []string) []string {
	if h.FailureBlocks {
		return slices.Concat(argv, alwaysSucceed)
	}
	return argv
}

func (h *HookDialect) event(name string) string {
	switch name {
	case ResultHook:
		return h.ResultEvent
	case PromptHook:
		return h.PromptEvent
	case SessionHook:
		return h.SessionEvent
	}
	return h.ShellEvent
}

// Entry returns the entry for the named hook, with a command line that makes the shell run argv.
func (h *HookDialect) Entry(name string, argv []string, onWindows bool) (Entry, error) {
	argv = slices.Clone(argv)
	for i, word := range argv {
		if onWindows {
			argv[i] = strings.ReplaceAll(word, `\`, "/")
		}
		// A word that cannot be quoted safely is refused. Some clients expand $NAME themselves, and the Windows shells have
		// no quoting syntax in common.
		if strings.ContainsAny(word, "'$\n\r") || onWindows && !isBareWord(argv[i]) {
			return Entry{}, fmt.Errorf("the path %q has a character that some clients' shells would interpret", word)
		}
	}
	if !hookCommandPattern().MatchString(commandLine(argv)) {
		return Entry{}, errors.New(`mcpm recognises its hooks by the program's name, and "mcpm" is not in it`)
	}
	entry := Entry{Command: argv[0], Args: h.Words(argv)[1:], Event: h.event(name)}
	switch {
	case h.Flat: // Such a client has no matchers.
	case name == ShellHook:
		entry.Matcher = strings.Join(slices.Concat(h.ShellTools, h.FileTools, h.FetchTools, h.SearchTools), "|")
	case name == ResultHook:
		entry.Matcher = strings.Join(slices.Concat(h.ShellTools, h.ReadTools, h.FetchTools, h.SearchTools), "|")
	}
	return entry, nil
}

var (
	hookCommandPattern = lazy.Regexp(`mcpm[^/\\\s]*\s+hook(\s|$)`)
	shellWordPattern   = lazy.Regexp(`'[^']*'|\S+`)
)

// isBareWord reports whether every shell reads word literally without quotes.
func isBareWord(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && !strings.ContainsRune("0123456789-_./:+", r)
	})
}

// commandLine joins argv into a line for a shell, with single quotes around the words that need them.
func commandLine(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if !isBareWord(word) && word != commandSeparator {
			words[i] = "'" + word + "'"
		}
	}
	return strings.Join(words, " ")
}

// splitLine is the inverse of [commandLine]. If commandLine could not have written the line, splitLine returns it
// unsplit, and false.
func splitLine(line string) (argv []string, ok bool) {
	for _, word := range shellWordPattern().FindAllString(line, -1) {
		argv = append(argv, strings.Trim(word, "'"))
	}
	if commandLine(argv) != line {
		return []string{line}, false
	}
	return argv, true
}
