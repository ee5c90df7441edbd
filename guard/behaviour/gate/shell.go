package gate

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// downloaded stands for text from the network, wherever it flows: through a pipe,
// a substitution or a variable. A download is run when this comes to be a command.
const downloaded = "\uE000"

// taint is what is known of a filter's output.
func taint(input string) string {
	if strings.Contains(input, downloaded) {
		return downloaded
	}
	return ""
}

// script reads a script, and returns what is known of its output. So do the other methods that take an input.
func (s *scan) script(text, input string) string {
	if len(text) > maxScript || s.held+len(text) > maxHeld {
		s.note(commandUnread)
		return ""
	}
	if text == "" || !s.afford(len(text)) {
		return ""
	}
	size := len(text)
	s.depth, s.held = s.depth+1, s.held+size
	defer func() { s.depth, s.held = s.depth-1, s.held-size }()
	text = strings.ReplaceAll(text, "\r\n", "\n")
	statements, whole := s.parse(text)
	output := s.statements(statements, input)
	if whole {
		return output
	}
	// It is another shell's dialect, or has a slip. A shell may still run most of it.
	if len(statements) > 0 {
		text = text[min(len(text), int(statements[len(statements)-1].End().Offset())):]
	}
	for line := range strings.Lines(text) {
		if !s.afford(0) {
			break
		}
		if statements, whole := s.parse(line); whole {
			s.statements(statements, input)
		} else {
			s.roughly(line)
		}
	}
	return output
}

// roughly splits a line at its operators, outside quotes, and reads each piece as a command.
func (s *scan) roughly(line string) {
	var words []string
	var word strings.Builder
	var quote rune
	flowing := ""
	for _, r := range line + "\n" {
		switch {
		case r == quote:
			quote = 0
		case quote != 0 && r != '\n', !strings.ContainsRune("\"' \t\r\n;&|(){}`", r):
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote = r
		default:
			if word.Len() > 0 &&
				(len(words) > 0 || !isOneOf(word.String(), "if", "then", "else", "do", "while", "!", "and", "or")) {
				words = append(words, word.String())
			}
			word.Reset()
			if r == ' ' || r == '\t' {
				continue
			}
			flowing, words = s.command(words, flowing), nil
			if r != '|' {
				flowing = ""
			}
		}
	}
}

func (s *scan) statements(statements []*syntax.Stmt, input string) string {
	var output strings.Builder
	for _, statement := range statements {
		before, made := s.folder, len(s.made)
		if text := s.statement(statement, input); s.afford(len(text)) {
			output.WriteString(text)
		}
		s.goOnRegardless(before, made)
	}
	return output.String()
}

// goOnRegardless is for what runs even if a cd or a mkdir before it has failed.
func (s *scan) goOnRegardless(before folder, made int) {
	s.folder.sure = s.folder.sure && s.folder.path == before.path
	s.made = s.made[:made]
}

// loop reads a loop's body once for each word that its variable takes.
func (s *scan) loop(name string, items []string, body []*syntax.Stmt, input string) (output string) {
	if len(items) == 0 {
		items = []string{unknown}
	}
	for _, item := range items {
		// A body may be long and still have nothing in it that counts as work.
		if len(body) == 0 || !s.afford(int(body[len(body)-1].End().Offset()-body[0].Pos().Offset())) {
			break
		}
		s.set(name, item)
		output = s.statements(body, input)
	}
	return output
}

func (s *scan) statement(statement *syntax.Stmt, input string) string {
	if !s.descend() {
		return ""
	}
	defer s.ascend()
	for _, redirect := range statement.Redirs {
		input = s.redirect(redirect, input)
	}
	switch command := statement.Cmd.(type) {
	case nil:
		return input
	case *syntax.CallExpr:
		s.assign(command.Assigns)
		return s.command(s.fields(command.Args), input)
	case *syntax.DeclClause:
		s.assign(command.Args)
		return ""
	case *syntax.BinaryCmd:
		before, made := s.folder, len(s.made)
		left := s.statement(command.X, input)
		if command.Op != syntax.AndStmt {
			s.goOnRegardless(before, made)
		}
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			return s.statement(command.Y, left)
		}
		if right := s.statement(command.Y, input); s.afford(len(left) + len(right)) {
			return left + right
		}
		return ""
	case *syntax.ForClause:
		if words, ok := command.Loop.(*syntax.WordIter); ok {
			return s.loop(words.Name.Value, s.fields(words.Items), command.Do, input)
		}
	case *syntax.FuncDecl:
		if command.Name != nil && s.pipesIntoItself(command) {
			s.note(forkBomb)
		}
	}
	return s.inside(statement.Cmd, input)
}

// inside reads the outermost statements in a node: its branches, bodies and substitutions.
func (s *scan) inside(node syntax.Node, input string) string {
	var statements []*syntax.Stmt
	s.walk(node, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if ok {
			statements = append(statements, statement)
		}
		return !ok
	})
	return s.statements(statements, input)
}

// walk is [syntax.Walk] within the limit: the parser builds a chain such as 1+1+1 without recursing.
func (s *scan) walk(root syntax.Node, visit func(syntax.Node) bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			s.ascend()
			return true
		}
		return visit(node) && s.descend()
	})
}

func (s *scan) redirect(redirect *syntax.Redirect, input string) string {
	target := s.word(redirect.Word)
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return s.word(redirect.Hdoc)
	case syntax.WordHdoc:
		return target
	case syntax.RdrIn:
		s.touch(target, true)
		return taint(target)
	default:
		s.touch(target, true)
		s.overwrite(target)
		return input
	}
}

func (s *scan) pipesIntoItself(function *syntax.FuncDecl) (found bool) {
	calls := func(statement *syntax.Stmt) bool {
		call, ok := statement.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) == 1 && call.Args[0].Lit() == function.Name.Value
	}
	s.walk(function, func(node syntax.Node) bool {
		if pipe, ok := node.(*syntax.BinaryCmd); ok && calls(pipe.X) && calls(pipe.Y) {
			found = true
		}
		return s.afford(1)
	})
	return found
}
