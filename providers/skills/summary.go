package skills

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mcpm/providers/clients/yaml"
	"mcpm/spec/lazy"
	"mcpm/spec/sorted"
)

// Summary is what a reviewer must know about a skill before reading it.
type Summary struct {
	// Name is the name in the front matter. Some clients show it instead of the folder's name.
	Name string `json:"name,omitempty"`
	// Description is always in the model's context.
	Description string  `json:"description,omitempty"`
	Grants      []Grant `json:"grants,omitempty"`
}

// A Grant is one thing that installing a skill allows to run. It is unrelated to the grants of a confine block.
type Grant struct {
	Kind GrantKind `json:"kind"`
	Text string    `json:"text"`
}

// GrantKind says what kind of thing a [Grant] allows to run.
type GrantKind string

// The kinds of grant.
const (
	// Tool is an item of allowed-tools, which the model may use without asking the user.
	Tool GrantKind = "tool"
	// Hook is a hook in the front matter, which stays in force for the rest of the session.
	Hook GrantKind = "hook"
	// Command is a shell command written as !`COMMAND`, which the client runs before the model reads the skill.
	Command GrantKind = "command"
	// Script is a file that can be run, and Binary is one that no scan can read, such as an archive.
	Script GrantKind = "script"
	Binary GrantKind = "binary"
	// Download is a command that fetches something, which no pin covers.
	Download GrantKind = "download"
	// Server is an MCP server that the skill asks Codex to install.
	Server GrantKind = "server"
	// Nested is a further skill in a subfolder, which some clients load too.
	Nested GrantKind = "skill"
)

var (
	// allowedTool matches Read as well as Bash(git commit:*), whose parentheses may hold spaces and commas.
	allowedTool   = lazy.Regexp(`[^\s,()\[\]]+(?:\((?:[^()]|\([^()]*\))*\))?|\(.*`)
	inlineCommand = lazy.Regexp("(?:^|\\s)!`([^`]+)`")
	fencedCommand = lazy.Regexp("(?s)(?:```|~~~)!(.*?)(?:```|~~~|\\z)")
	download      = lazy.Regexp(`(?i)(?:^|[^\w./-])((?:` +
		`(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)(?:\.exe)? +(?:[-"'$\\]|\S*[./]\w)|` +
		`(?:npx|bunx|uvx|pnpm dlx|yarn dlx|pipx run|git clone|docker pull) +\S|` +
		`(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|uv pip|uv tool|brew|cargo|gem|go|apt|apt-get) +` +
		`(?:install|add|i|get) +[\w@"'$-]` +
		")[^`\n]*)|(https?://[^\\s`\"'<>()]+\\.(?:sh|ps1|exe|msi|dmg|pkg|deb|zip|tgz|gz|7z|rar)\\b)")
)

var (
	proseExtensions  = []string{".md", ".markdown", ".mdx", ".txt", ".rst"}
	scriptExtensions = []string{
		".bash", ".bat", ".cjs", ".cmd", ".fish", ".js", ".lua", ".mjs", ".php", ".pl", ".ps1", ".py", ".rb", ".sh", ".ts",
		".zsh",
	}
	// mediaExtensions are those of the binary files that are shown rather than run.
	mediaExtensions = []string{".gif", ".ico", ".jpeg", ".jpg", ".otf", ".png", ".ttf", ".webp", ".woff", ".woff2"}
)

func hasExtension(name string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// IsProse reports whether a file holds sentences, as opposed to code or data.
func IsProse(name string) bool { return hasExtension(name, proseExtensions) }

func isScript(name string, file File) bool {
	return hasExtension(name, scriptExtensions) || bytes.HasPrefix(file.Data, []byte("#!"))
}

// summarize reads a skill's front matter, and lists what the skill may run. It fails if any front matter cannot be
// parsed, because a client might find grants in it that a review would not.
func (f Files) summarize() (Summary, error) {
	var s Summary
	for _, name := range sorted.Keys(f) {
		text, isText := f.Text(name)
		switch {
		case isScript(name, f[name]) || f[name].Executable:
			s.grant(Script, name)
		case !isText && !hasExtension(name, mediaExtensions):
			s.grant(Binary, name)
		}
		var err error
		if strings.EqualFold(path.Base(name), MainFile) {
			err = s.readMainFile(name, text)
		} else if strings.HasSuffix("/"+strings.ToLower(name), "/agents/openai.yaml") {
			err = s.readDependencies(text)
		}
		if err != nil {
			return Summary{}, fmt.Errorf("the YAML in its %s cannot be read: %w", name, err)
		}
		if isText {
			s.readDownloads(text)
		}
	}
	if s.Description == "" {
		return Summary{}, errors.New("its " + MainFile + " has no description in its front matter, so clients skip it")
	}
	slices.SortFunc(s.Grants, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Text, b.Text))
	})
	s.Grants = slices.Compact(s.Grants)
	return s, nil
}

func (s *Summary) grant(kind GrantKind, text string) {
	if text = strings.TrimSpace(text); text != "" {
		s.Grants = append(s.Grants, Grant{kind, text})
	}
}

func (s *Summary) readMainFile(name, text string) error {
	fields, err := frontMatter(text)
	if name == MainFile {
		s.Name = fields["name"].scalar
		s.Description = strings.TrimSpace(strings.Join(fields["description"].scalars(), " "))
	} else {
		s.grant(Nested, path.Dir(name))
	}
	for _, list := range fields["allowed-tools"].scalars() {
		for _, tool := range allowedTool().FindAllString(list, -1) {
			s.grant(Tool, tool)
		}
	}
	s.readHooks("", fields["hooks"])
	for _, match := range slices.Concat(inlineCommand().FindAllStringSubmatch(text, -1),
		fencedCommand().FindAllStringSubmatch(text, -1)) {
		s.grant(Command, match[1])
	}
	return err
}

// readHooks adds a grant for each hook, at any depth in hooks. The usual shape is a map from events to lists of groups,
// each with a matcher and its own hooks. when holds the event and the matcher found so far.
func (s *Summary) readHooks(when string, hooks node) {
	if hooks.scalar != "" {
		s.grant(Hook, strings.TrimPrefix(when+": "+hooks.scalar, ": "))
	}
	for _, item := range hooks.items {
		s.readHooks(when, item)
	}
	switch nested, isGroup := hooks.members["hooks"]; {
	case when == "":
		for event, handlers := range hooks.members {
			s.readHooks(cmp.Or(event, `""`), handlers)
		}
	case isGroup:
		s.readHooks(strings.TrimSpace(when+" "+hooks.members["matcher"].scalar), nested)
	case hooks.members != nil:
		delete(hooks.members, "type")
		s.grant(Hook, when+": "+strings.Join(hooks.scalars(), " "))
	}
}

// readDependencies adds a grant for each MCP server in the text of an agents/openai.yaml.
func (s *Summary) readDependencies(text string) error {
	var settings node
	err := yaml.Decode([]byte(text), &settings)
	for _, tool := range settings.members["dependencies"].members["tools"].items {
		delete(tool.members, "description")
		s.grant(Server, strings.Join(tool.scalars(), " "))
	}
	return err
}

// downloadKeywords is a quick filter for the slow pattern download. Every match of the pattern contains one of these
// words, so other lines are skipped.
var downloadKeywords = []string{
	"http", "curl", "wget", "iwr", "irm", "invoke-", "npx", "bunx", "uvx", " dlx ", "pipx", " clone ", " pull ",
	" install ", " add ", " i ", " get ",
}

func (s *Summary) readDownloads(text string) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		lower := strings.ToLower(line)
		if slices.ContainsFunc(downloadKeywords, func(word string) bool { return strings.Contains(lower, word) }) {
			for _, match := range download().FindAllStringSubmatch(line, -1) {
				s.grant(Download, strings.Join(strings.Fields(match[1]+match[2]), " "))
			}
		}
	}
}
