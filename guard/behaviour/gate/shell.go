package gate

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// downloadedText is a placeholder for text from the network. It flows through pipes, substitutions and variables like
// any other text. If it ends up as a command, the script runs a download.
const downloadedText = "\uE000"

// keepDownloadMark returns the output to assume for an unknown program: downloadedText if its input contains that
// placeholder, and otherwise "".
func keepDownloadMark(input string) string {
	if strings.Contains(input, downloadedText) {
		return downloadedText
	}
	return ""
}

// scanScript scans a script, and returns as much of its standard output as can be predicted. In the other scan
// methods too, input is the standard input, and a string result is the predicted output.
func (s *scan) scanScript(text, input string) string {
	if len(text) > maxScript || s.parsedBytes+len(text) > maxParsedBytes {
		s.report(commandUnread)
		return ""
	}
	if text == "" || !s.spend(len(text)) {
		return ""
	}
	size := len(text)
	s.wrapperDepth, s.parsedBytes = s.wrapperDepth+1, s.parsedBytes+size
	defer func() { s.wrapperDepth, s.parsedBytes = s.wrapperDepth-1, s.parsedBytes-size }()
	text = strings.ReplaceAll(text, "\r\n", "\n")
	statements, valid := s.parse(text)
	output := s.scanStatements(statements, input)
	if valid {
		return output
	}
	// The script has a syntax error or uses another shell's dialect. A shell may still run most of it, so scan the
	// remaining lines one by one.
	if len(statements) > 0 {
		text = text[min(len(text), int(statements[len(statements)-1].End().Offset())):]
	}
	for line := range strings.Lines(text) {
		if !s.spend(0) {
			break
		}
		if statements, valid := s.parse(line); valid {
			s.scanStatements(statements, input)
		} else {
			s.scanUnparsedLine(line)
		}
	}
	return output
}

// scanUnparsedLine scans a line that the parser rejected. It splits the line at the operators outside quotes, and
// treats each piece as a command.
func (s *scan) scanUnparsedLine(line string) {
	var words []string
	var word strings.Builder
	var quote rune
	// piped is the output of the previous command, if a pipe follows that command.
	piped := ""
	for _, r := range line + "\n" {
		switch {
		case r == quote:
			quote = 0
		case quote != 0 && r != '\n', !strings.ContainsRune("\"' \t\r\n;&|(){}`", r):
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote = r
		default:
			// A word has ended. Keep it, unless it is a keyword in front of the command.
			if word.Len() > 0 &&
				(len(words) > 0 || !isOneOf(word.String(), "if", "then", "else", "do", "while", "!", "and", "or")) {
				words = append(words, word.String())
			}
			word.Reset()
			if r == ' ' || r == '\t' {
				continue
			}
			piped, words = s.scanCommand(words, piped), nil
			if r != '|' {
				piped = ""
			}
		}
	}
}

func (s *scan) scanStatements(statements []*syntax.Stmt, input string) string {
	var output strings.Builder
	for _, statement := range statements {
		before, createdCount := s.cwd, len(s.createdDirs)
		if text := s.scanStatement(statement, input); s.spend(len(text)) {
			output.WriteString(text)
		}
		s.assumeMayHaveFailed(before, createdCount)
	}
	return output.String()
}

// assumeMayHaveFailed discards the certainty that a cd or mkdir succeeded. It is called before a command that runs even
// if they failed. before and createdCount are the state before those commands.
func (s *scan) assumeMayHaveFailed(before workingDir, createdCount int) {
	s.cwd.isCertain = s.cwd.isCertain && s.cwd.path == before.path
	s.createdDirs = s.createdDirs[:createdCount]
}

// scanLoop scans a loop's body once for each value of its variable.
func (s *scan) scanLoop(name string, items []string, body []*syntax.Stmt, input string) (output string) {
	if len(items) == 0 {
		items = []string{unknownText}
	}
	for _, item := range items {
		// Charge the body's length to the work limit on every pass, because a long body may contain nothing else that
		// is charged.
		if len(body) == 0 || !s.spend(int(body[len(body)-1].End().Offset()-body[0].Pos().Offset())) {
			break
		}
		s.setVariable(name, item)
		output = s.scanStatements(body, input)
	}
	return output
}

// scanStatement scans one statement with its redirections, and returns its predicted output.
func (s *scan) scanStatement(statement *syntax.Stmt, input string) string {
	if !s.descend() {
		return ""
	}
	defer s.ascend()
	for _, redirect := range statement.Redirs {
		input = s.scanRedirect(redirect, input)
	}
	switch command := statement.Cmd.(type) {
	case nil:
		return input
	case *syntax.CallExpr:
		s.assign(command.Assigns)
		return s.scanCommand(s.expandFields(command.Args), input)
	case *syntax.DeclClause:
		s.assign(command.Args)
		return ""
	case *syntax.BinaryCmd:
		before, createdCount := s.cwd, len(s.createdDirs)
		left := s.scanStatement(command.X, input)
		if command.Op != syntax.AndStmt {
			s.assumeMayHaveFailed(before, createdCount)
		}
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			return s.scanStatement(command.Y, left)
		}
		if right := s.scanStatement(command.Y, input); s.spend(len(left) + len(right)) {
			return left + right
		}
		return ""
	case *syntax.ForClause:
		if words, ok := command.Loop.(*syntax.WordIter); ok {
			return s.scanLoop(words.Name.Value, s.expandFields(words.Items), command.Do, input)
		}
	case *syntax.FuncDecl:
		if command.Name != nil && s.pipesIntoItself(command) {
			s.report(forkBomb)
		}
	}
	return s.scanNested(statement.Cmd, input)
}

// scanNested scans the outermost statements inside a node: its branches, bodies and substitutions.
func (s *scan) scanNested(node syntax.Node, input string) string {
	var statements []*syntax.Stmt
	s.walk(node, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if ok {
			statements = append(statements, statement)
		}
		return !ok
	})
	return s.scanStatements(statements, input)
}

// walk is [syntax.Walk] with a depth limit. The parser's own limit is not enough, because it builds a chain such as
// 1+1+1 without recursing.
func (s *scan) walk(root syntax.Node, visit func(syntax.Node) bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			s.ascend()
			return true
		}
		return visit(node) && s.descend()
	})
}

// scanRedirect checks the file that a redirection names, and returns the command's standard input after the
// redirection.
func (s *scan) scanRedirect(redirect *syntax.Redirect, input string) string {
	const byCommand = true
	target := s.expandWord(redirect.Word)
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return s.expandWord(redirect.Hdoc)
	case syntax.WordHdoc:
		return target
	case syntax.RdrIn:
		s.checkFileAccess(target, byCommand)
		return keepDownloadMark(target)
	default:
		s.checkFileAccess(target, byCommand)
		s.checkOverwrite(target)
		return input
	}
}

// pipesIntoItself reports whether a function calls itself on both sides of an operator, as the fork bomb :(){ :|:& }
// does.
func (s *scan) pipesIntoItself(function *syntax.FuncDecl) (found bool) {
	callsItself := func(statement *syntax.Stmt) bool {
		call, ok := statement.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) == 1 && call.Args[0].Lit() == function.Name.Value
	}
	s.walk(function, func(node syntax.Node) bool {
		if pipe, ok := node.(*syntax.BinaryCmd); ok && callsItself(pipe.X) && callsItself(pipe.Y) {
			found = true
		}
		return s.spend(1)
	})
	return found
}
