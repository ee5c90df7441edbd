package gate

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
)

const (
	// maxNesting limits how deep in the arguments the gate looks for commands.
	maxNesting = 8
	// maxKey is the length of the longest argument name that the gate interprets.
	maxKey = 128
	// maxSQL is the length of the longest SQL text that the gate reads.
	maxSQL = maxWork / 2
)

// role says how a tool uses an argument.
type role int

const (
	// otherRole is an argument that is not checked, although objects inside it are.
	otherRole role = iota
	// contentRole is data to be written or sent, which is skipped entirely.
	contentRole
	// commandRole is a shell command or a script.
	commandRole
	// inputRole is input for a running program, which may be a shell or a database client.
	inputRole
	sqlRole
	pathRole
)

// roleOf guesses an argument's role from its name and the tool's name, because a client's hook is given no schema.
func roleOf(tool, key tools.Name) role {
	switch last := key.Last(); last {
	case "command", "commands", "cmd", "cmds", "commandline", "cmdline", "script", "argv":
		// A patch tool's "command" argument holds the patch, not a command.
		if tool.Has("patch") || last == "script" && tool.Has("write", "save", "create") {
			return contentRole
		}
		return commandRole
	case "line", "string", "text":
		if key.Has("command", "cmd") {
			return commandRole
		}
	case "sql", "ddl", "statement", "statements":
		return sqlRole
	case "query", "queries":
		if !tool.Has("search", "find", "grep", "docs", "documentation", "explain") {
			return sqlRole
		}
	}
	switch {
	case key.Has("input", "stdin", "keys", "chars", "text", "code", "data") && runsCommands(tool):
		return inputRole
	case key.IsContent():
		return contentRole
	case key.IsPath(), key.Has("destination", "source", "target"):
		return pathRole
	}
	return otherRole
}

// runsCommands reports whether a tool's name suggests that it runs commands, or types into a program that does.
func runsCommands(tool tools.Name) bool {
	return tool.Has("shell", "bash", "sh", "zsh", "powershell", "terminal", "tmux", "ssh", "stdin", "pty", "exec") ||
		tool.Has("process") && tool.Has("interact", "start", "send", "write", "input") ||
		tool.Has("send") && tool.Has("keys")
}

func (s *scan) scanCall(name string, arguments frame.Value) {
	tool := tools.Split(name)
	s.scanStructured(tool, arguments)
	s.scanObject(tool, arguments)
}

// scanObject scans each member of an object. It also scans a command that is split between a "command" and an "args"
// member. A "code" member counts as a command if the object's "language" is a shell.
func (s *scan) scanObject(tool tools.Name, object frame.Value) {
	var program, operands, operandsKey frame.Value
	codeIsShell := false
	for key, value := range object.Members() {
		if len(key) > maxKey {
			continue
		}
		name := tools.Split(key.Text())
		argRole := roleOf(tool, name)
		switch last := name.Last(); {
		case last == "args", last == "arguments", last == "flags", last == "options":
			if value.Kind() != frame.Object {
				operands, operandsKey = value, key
			}
		case argRole == commandRole, last == "program", last == "executable":
			program = value
		case last == "language", last == "lang":
			codeIsShell = isShell(strings.ToLower(value.Text())) || value.Is("shell")
		}
		s.scanMember(tool, key, argRole, value)
	}
	if codeIsShell {
		s.scanMember(tool, frame.Value(`"code"`), commandRole, object.Get("code"))
	}
	if operands != nil && (program != nil || tool.Has("git") || runsCommands(tool)) {
		s.path = append(s.path, frame.Step{Key: operandsKey})
		s.scanProgramAndArgs(tool, program, operands)
		s.path = s.path[:len(s.path)-1]
	}
}

func (s *scan) scanMember(tool tools.Name, key frame.Value, argRole role, value frame.Value) {
	if argRole != contentRole && len(s.path) < maxNesting {
		s.path = append(s.path, frame.Step{Key: key})
		s.scanValue(tool, argRole, value)
		s.path = s.path[:len(s.path)-1]
	}
}

func (s *scan) scanValue(tool tools.Name, argRole role, value frame.Value) {
	switch value.Kind() {
	case frame.String:
		if argRole != otherRole {
			s.scanText(tool, argRole, value.Text())
		}
	case frame.Object:
		s.scanObject(tool, value)
	case frame.Array:
		s.scanList(tool, argRole, value)
	default:
	}
}

// scanList scans an array. A command given as an array is either the words of one command or a list of commands.
func (s *scan) scanList(tool tools.Name, argRole role, list frame.Value) {
	if argRole == commandRole {
		words := s.stringsOf(list)
		key := tools.Split(s.path[len(s.path)-1].Key.Text())
		if len(words) > 0 && !strings.Contains(words[0], " ") && !key.Has("commands", "cmds") {
			s.scanProgramAndArgs(tool, nil, list)
			return
		}
		// The array may still be one command, because a program's path can contain a space.
		s.scanCommand(words, "")
	}
	index := 0
	for element := range list.Elements() {
		if len(s.path) < maxNesting {
			s.path = append(s.path, frame.Step{Index: index})
			s.scanValue(tool, argRole, element)
			s.path = s.path[:len(s.path)-1]
		}
		index++
	}
}

// scanText applies the checks that fit the role of a string argument.
func (s *scan) scanText(tool tools.Name, argRole role, text string) {
	if argRole == pathRole {
		const byCommand = false
		s.checkFileAccess(text, byCommand)
	}
	if argRole == sqlRole || argRole == inputRole {
		s.scanSQL(text)
	}
	if argRole == commandRole || argRole == inputRole {
		s.scanScript(text, "")
		// A git tool may take its command without the leading "git".
		if tool.Has("git") && !strings.HasPrefix(text, "git ") {
			s.scanScript("git "+text, "")
		}
	}
}

// scanProgramAndArgs scans a command whose program and arguments are separate values, each a list or a string.
func (s *scan) scanProgramAndArgs(tool tools.Name, program, operands frame.Value) {
	words := slices.Concat(s.stringsOf(program), s.stringsOf(operands))
	if s.spend(len(program)) {
		words = append(strings.Fields(program.Text()), words...)
	}
	// A git tool may leave "git" out of its arguments, and also the subcommand if its name ends in that, as git_push
	// does. Try both.
	if tool.Has("git") && (len(words) == 0 || words[0] != "git") {
		s.scanCommandOrScript(slices.Concat([]string{"git"}, words), operands)
		s.scanCommandOrScript(slices.Concat([]string{"git", tool.Last()}, words), operands)
	}
	s.scanCommandOrScript(words, operands)
}

// scanCommandOrScript scans words as one command. If operands is a single string, it is appended and the whole is
// parsed as a script.
func (s *scan) scanCommandOrScript(words []string, operands frame.Value) {
	if operands.Kind() == frame.String {
		s.scanScript(strings.Join(append(words, operands.Text()), " "), "")
	} else {
		s.scanCommand(words, "")
	}
}

// stringsOf returns the strings and numbers in a JSON array, as text.
func (s *scan) stringsOf(list frame.Value) (words []string) {
	if len(list) > maxScript {
		s.report(commandUnread)
		return nil
	}
	for element := range list.Elements() {
		if element.Kind() == frame.String {
			words = append(words, element.Text())
		} else if element.Kind() == frame.Number {
			words = append(words, string(element))
		}
	}
	return words
}
