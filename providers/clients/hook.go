package clients

import (
	"cmp"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/hookevent"
	"mcpm/spec/stack"
)

// hookFiles says where a client keeps its hooks. For the user scope, the first location that resolves on the
// machine wins.
type hookFiles struct {
	format *Format
	// project is the file's path in a project, and user lists its possible locations for the user scope.
	project string
	user    []location
	// nextStep is what the user has to do before the client runs a new hook.
	nextStep string
	// checkSettings looks for a setting that keeps the client from running a hook. It is nil if there is no such setting.
	checkSettings func(*SettingsReader, PlacedEntry) Obstacle
}

// HookFormat returns the format of the file with the client's hooks, or nil if mcpm does not support hooks for the
// client.
func (c *Client) HookFormat() *Format { return c.hooks.format }

// HookNextStep says in one sentence what the user has to do before the client runs a new hook.
func (c *Client) HookNextStep() string { return c.hooks.nextStep }

// IDsWithHooks returns the IDs of the clients that support mcpm's hooks.
func IDsWithHooks() (ids []string) {
	for _, c := range allClients {
		if c.HookFormat() != nil {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// LocateHooks returns the path of the file with the client's hooks in a scope. root is the project's folder.
func (c *Client) LocateHooks(m Machine, scope stack.Scope, root string) string {
	if scope == stack.ScopeProject {
		return filepath.Join(root, filepath.FromSlash(c.hooks.project))
	}
	first := slices.IndexFunc(c.hooks.user, func(p location) bool { return m.resolve(p) != "" })
	return m.resolve(c.hooks.user[first])
}

// Hook returns the entry for the named hook, with a command line that makes the machine's shell run argv.
func (c *Client) Hook(name string, m Machine, argv []string) (Entry, error) {
	return c.hooks.format.Hooks.Entry(name, argv, m.system() == windows)
}

// ReadHookEvent reads the event that the client sends to a hook. Errors never quote the input.
func (c *Client) ReadHookEvent(r io.Reader, m Machine) (hookevent.Event, error) {
	dialect := c.hooks.format.Hooks
	return hookevent.Read(r, hookevent.Sender{
		Dialect: dialect, IsCursor: c == &cursor, Project: m.pathFromEnv(dialect.ProjectVariable),
	})
}

// HookRefusal returns the answer that blocks a command or, if ask is true, makes the client ask its user. There
// is deliberately no answer that allows a command, because in some clients that would skip the user's own
// permission prompt.
func (c *Client) HookRefusal(reason string, ask bool) string {
	answer := c.hooks.format.Hooks.Deny
	if ask {
		answer = cmp.Or(c.hooks.format.Hooks.Ask, answer)
	}
	return fillAnswer(answer, reason)
}

// HookNotice returns the answer that shows the user a line at the start of a session.
func (c *Client) HookNotice(line string) string { return fillAnswer(c.hooks.format.Hooks.Notice, line) }

// fillAnswer replaces the word REASON in an answer's template with text, as a JSON string.
func fillAnswer(template, text string) string {
	quoted, _ := json.Marshal(text) //nolint:errchkjson // Encoding a string cannot fail.
	return strings.ReplaceAll(template, "REASON", string(quoted))
}
