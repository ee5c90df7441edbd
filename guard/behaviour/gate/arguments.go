package gate

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
)

const (
	// maxNesting is how deep in the arguments a command is looked for.
	maxNesting = 8
	// maxKey is the length of the longest argument name that can mean something.
	maxKey = 128
	// maxSQL is the length of the longest SQL that is read.
	maxSQL = maxWork / 2
)

// role is what an argument is to a tool.
type role int

const (
	other role = iota
	content
	shellCommand
	// typed is input to a program that is running, which may be a shell or a database's.
	typed
	statement
	location
)

// roleOf goes by names alone, since that is all that a client's hook is told.
func roleOf(tool, key tools.Name) role {
	switch last := key.Last(); last {
	case "command", "commands", "cmd", "cmds", "commandline", "cmdline", "script", "argv":
		// What a tool for patches calls its command is the patch.
		if tool.Has("patch") || last == "script" && tool.Has("write", "save", "create") {
			return content
		}
		return shellCommand
	case "line", "string", "text":
		if key.Has("command", "cmd") {
			return shellCommand
		}
	case "sql", "ddl", "statement", "statements":
		return statement
	case "query", "queries":
		if !tool.Has("search", "find", "grep", "docs", "documentation", "explain") {
			return statement
		}
	}
	switch {
	case key.Has("input", "stdin", "keys", "chars", "text", "code", "data") && runsCommands(tool):
		return typed
	case key.IsContent():
		return content
	case key.IsPath(), key.Has("destination", "source", "target"):
		return location
	}
	return other
}

func runsCommands(tool tools.Name) bool {
	return tool.Has("shell", "bash", "sh", "zsh", "powershell", "terminal", "tmux", "ssh", "stdin", "pty", "exec") ||
		tool.Has("process") && tool.Has("interact", "start", "send", "write", "input") ||
		tool.Has("send") && tool.Has("keys")
}

func (s *scan) call(name string, arguments frame.Value) {
	tool := tools.Split(name)
	s.structured(tool, arguments)
	s.object(tool, arguments)
}

func (s *scan) object(tool tools.Name, object frame.Value) {
	var program, operands, operandsKey frame.Value
	inShell := false
	for key, value := range object.Members() {
		if len(key) > maxKey {
			continue
		}
		name := tools.Split(key.Text())
		as := roleOf(tool, name)
		switch last := name.Last(); {
		case last == "args", last == "arguments", last == "flags", last == "options":
			if value.Kind() != frame.Object {
				operands, operandsKey = value, key
			}
		case as == shellCommand, last == "program", last == "executable":
			program = value
		case last == "language", last == "lang":
			inShell = isShell(strings.ToLower(value.Text())) || value.Is("shell")
		}
		s.member(tool, key, as, value)
	}
	if inShell {
		s.member(tool, frame.Value(`"code"`), shellCommand, object.Get("code"))
	}
	if operands != nil && (program != nil || tool.Has("git") || runsCommands(tool)) {
		s.path = append(s.path, frame.Step{Key: operandsKey})
		s.joined(tool, program, operands)
		s.path = s.path[:len(s.path)-1]
	}
}

func (s *scan) member(tool tools.Name, key frame.Value, as role, value frame.Value) {
	if as != content && len(s.path) < maxNesting {
		s.path = append(s.path, frame.Step{Key: key})
		s.value(tool, as, value)
		s.path = s.path[:len(s.path)-1]
	}
}

func (s *scan) value(tool tools.Name, as role, value frame.Value) {
	switch value.Kind() {
	case frame.String:
		if as != other {
			s.text(tool, as, value.Text())
		}
	case frame.Object:
		s.object(tool, value)
	case frame.Array:
		s.list(tool, as, value)
	default:
	}
}

// list reads a command's words, unless it is a list of commands.
func (s *scan) list(tool tools.Name, as role, list frame.Value) {
	if as == shellCommand {
		words := s.texts(list)
		key := tools.Split(s.path[len(s.path)-1].Key.Text())
		if len(words) > 0 && !strings.Contains(words[0], " ") && !key.Has("commands", "cmds") {
			s.joined(tool, nil, list)
			return
		}
		// A program's path may hold a space.
		s.command(words, "")
	}
	index := 0
	for element := range list.Elements() {
		if len(s.path) < maxNesting {
			s.path = append(s.path, frame.Step{Index: index})
			s.value(tool, as, element)
			s.path = s.path[:len(s.path)-1]
		}
		index++
	}
}

func (s *scan) text(tool tools.Name, as role, text string) {
	if as == location {
		s.touch(text, false)
	}
	if as == statement || as == typed {
		s.sql(text)
	}
	if as == shellCommand || as == typed {
		s.script(text, "")
		if tool.Has("git") && !strings.HasPrefix(text, "git ") {
			s.script("git "+text, "")
		}
	}
}

// joined reads a program and arguments that are given apart, each as a list or a string.
func (s *scan) joined(tool tools.Name, program, operands frame.Value) {
	words := slices.Concat(s.texts(program), s.texts(operands))
	if s.afford(len(program)) {
		words = append(strings.Fields(program.Text()), words...)
	}
	if tool.Has("git") && (len(words) == 0 || words[0] != "git") {
		s.commandOrScript(slices.Concat([]string{"git"}, words), operands)
		s.commandOrScript(slices.Concat([]string{"git", tool.Last()}, words), operands)
	}
	s.commandOrScript(words, operands)
}

func (s *scan) commandOrScript(words []string, rest frame.Value) {
	if rest.Kind() == frame.String {
		s.script(strings.Join(append(words, rest.Text()), " "), "")
	} else {
		s.command(words, "")
	}
}

func (s *scan) texts(list frame.Value) (words []string) {
	if len(list) > maxScript {
		s.note(commandUnread)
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
