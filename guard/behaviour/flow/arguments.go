package flow

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/spec/lazy"
)

// arguments holds a call's arguments, grouped by what their names suggest.
type arguments struct {
	// names holds the values that say where the call goes, and content all other text. Each value has a line.
	content, names                    []byte
	urls, recipients, paths, ids      []string
	owner, repo, remote, command, sql string
	// targetIsFirst is true if the first path is the one that a move or a copy writes.
	targetIsFirst bool
	// inWorkspace is true if an id names a channel, a board or the like, and isPublic if a flag such as "public" is set.
	inWorkspace, isPublic, hasAttachments bool
}

// maxURLs limits the URLs that a call is taken to request. A name longer than maxName, or an argument deeper than
// maxDepth, is only content.
const (
	maxURLs  = 64
	maxName  = 1024
	maxDepth = 32
)

func readArguments(all frame.Value, tool label.Tool) (a arguments) {
	a.read(tool, nil, all, 0)
	slices.Sort(a.ids)
	return a
}

// read adds a value that has the name key, and lies inside depth objects and arrays.
func (a *arguments) read(tool label.Tool, key tools.Name, value frame.Value, depth int) {
	switch kind := value.Kind(); {
	case kind == frame.String:
		a.addString(tool, key, value.Text(), depth)
	case depth >= maxDepth:
		a.content = append(append(a.content, value...), '\n')
	case kind == frame.Array:
		for element := range value.Elements() {
			if element.Kind() == frame.String {
				a.addString(tool, key, element.Text(), depth)
			} else {
				a.read(tool, key, element, depth+1)
			}
		}
	case kind == frame.Object:
		a.readObject(tool, key, value, depth)
	case string(value) == "true":
		a.isPublic = a.isPublic || key.Has("public")
	case key.Last() == "id" && depth == 1:
		a.addString(tool, key, string(value), depth)
	case len(value) > 0:
		a.content = append(append(a.content, value...), '\n')
	}
}

func (a *arguments) readObject(tool label.Tool, key tools.Name, object frame.Value, depth int) {
	for name, member := range object.Members() {
		// A member's name is content too, since data can be hidden in it. A short one at the top is only a parameter.
		const maxParameterName = 20
		if depth > 0 || len(name) > maxParameterName {
			a.content = append(name.AppendText(a.content), ' ')
		}
		switch inner := tools.Split(name.Text()); {
		case key.Has(recipientKeys...):
			a.read(tool, key, member, depth+1)
		case depth == 1 && key.Has("parent", "target") && member.Kind() == frame.String:
			a.read(tool, inner, member, depth) // It names the place, as an argument of its own would.
		default:
			a.read(tool, inner, member, depth+1)
		}
	}
}

var (
	recipientKeys  = strings.Fields("to cc bcc recipient recipients attendee attendees invitees participants")
	mailboxPattern = lazy.Regexp(`[^\s<>,;"'()@:\\]+@[^\s<>,;"'()\\]+`)
)

func (a *arguments) addString(tool label.Tool, key tools.Name, text string, depth int) {
	if len(text) <= maxName && a.addName(tool, key, text, depth) {
		a.names = append(append(a.names, text...), '\n')
		return
	}
	a.content = append(append(a.content, text...), '\n')
	switch last := key.Last(); {
	case depth == 1 && (last == "command" || last == "cmd"):
		a.command = text
	case last == "sql" || last == "statement" || last == "query" && !tool.Words.Has("search") && looksLikeSQL(text):
		a.sql = text
	// An argument of any other name is requested too, if it is nothing but a URL.
	case key.Has("url", "urls", "uri", "endpoint", "webhook", "href") && text != "",
		!tool.IsBrowser && !key.IsContent() && depth == 1 && hasScheme([]byte(text[:min(len(text), 8)])) &&
			!strings.ContainsAny(text, " \n"):
		// Any more are still checked as links.
		if len(a.urls) < maxURLs {
			a.urls = append(a.urls, text)
		}
	}
}

func looksLikeSQL(text string) bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text[:min(len(text), 32)])), " ")
	return slices.Contains(strings.Fields("select insert update delete with create alter copy explain show"), first)
}

// addName records a value that says where the call goes, and reports whether it is one.
func (a *arguments) addName(tool label.Tool, key tools.Name, text string, depth int) bool {
	last, moves := key.Last(), tool.Words.Has("move", "copy", "rename")
	switch {
	case text == "" || strings.Contains(text, "\n"):
		return false
	case key.IsPath(), key.Has("attachment", "attachments"), moves && key.Has("source", "destination", "from", "to"):
		a.addPath(key, text)
	case key.Has(recipientKeys...) && (depth == 1 || strings.Contains(text, "@")):
		a.addRecipients(strings.ToLower(text))
	case depth > 1:
		return false
	case last == "owner":
		a.owner = text
	case last == "repo", last == "repository", key.Has("project") && strings.Contains(text, "/"):
		a.repo = text
	case last == "remote":
		a.remote = text
	// A "jid" names a chat, and a "key" a ticket, except in a browser, where it is a key to press.
	case last == "id", last == "jid", last == "key" && !tool.IsBrowser, last == "channel":
		if !key.Has("thread") {
			a.ids = append(a.ids, text)
		}
		a.inWorkspace = a.inWorkspace || key.Has("channel", "space", "project", "team", "board")
	default:
		return false
	}
	return true
}

func (a *arguments) addPath(key tools.Name, path string) {
	a.targetIsFirst = a.targetIsFirst || a.paths == nil && key.Has("destination", "target", "to", "new")
	a.hasAttachments = a.hasAttachments || key.Has("attachment", "attachments")
	a.paths = append(a.paths, path)
}

func (a *arguments) addRecipients(text string) {
	found := mailboxPattern().FindAllString(text, -1)
	if found == nil {
		found = []string{text}
	}
	a.recipients = append(a.recipients, found...)
}

// repository returns OWNER/NAME in lower case if the call is about a repository at a code host.
func (a arguments) repository() string {
	if a.owner != "" && a.repo != "" {
		return strings.ToLower(a.owner + "/" + a.repo)
	}
	if strings.Contains(a.repo, "/") && !strings.ContainsAny(a.repo[:1], "/.~") {
		_, path := splitRemote(a.repo)
		return path
	}
	return ""
}
