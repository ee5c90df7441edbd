package inspect

import (
	"bytes"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// withoutMessages blanks out the words of a shell command that are only text, such as a commit message, a search
// pattern or what echo prints. Everything else is kept, so an unknown command is still checked.
func withoutMessages(command []byte) []byte {
	script, err := syntax.NewParser().Parse(bytes.NewReader(command), "")
	if err != nil {
		return command
	}
	blanked := bytes.Clone(command)
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.File:
			return true
		case *syntax.BinaryCmd: // Text that is piped to another command may be run or opened.
			return node.Op == syntax.AndStmt || node.Op == syntax.OrStmt
		case *syntax.Stmt:
			call, ok := node.Cmd.(*syntax.CallExpr)
			if ok && len(call.Args) > 1 && !slices.ContainsFunc(node.Redirs, mayBeRun) {
				for _, word := range messagesIn(call.Args[0].Lit(), call.Args[1:]) {
					blankOut(blanked, word.Parts)
				}
			}
			return len(node.Redirs) == 0
		}
		return false
	})
	return blanked
}

// mayBeRun reports whether output is redirected to a file that could be a script or a list of files to open.
func mayBeRun(redirect *syntax.Redirect) bool {
	ends := func(ending string) bool { return strings.HasSuffix(redirect.Word.Lit(), ending) }
	return redirect.Op != syntax.DplOut &&
		!slices.ContainsFunc([]string{"ignore", "/exclude", ".gitattributes", ".md", ".log", "/dev/null"}, ends)
}

// messagesIn returns the arguments of a program that are only text, and are never opened or run.
func messagesIn(program string, args []*syntax.Word) []*syntax.Word {
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg *syntax.Word) bool { return slices.Contains(words, arg.Lit()) })
	}
	switch {
	case program == "echo", program == "printf" && !has("-v"):
		return args
	case program == "git" && has("commit", "tag", "stash", "merge", "notes"):
		return valuesOf(args, "-m", "-am", "-sm", "--message")
	case program == "git" && has("log"):
		return valuesOf(args, "-S", "-G", "--grep")
	case program == "gh" && has("pr", "issue", "release"):
		return valuesOf(args, "-t", "-b", "--title", "--body", "--notes")
	case program == "grep", program == "rg":
		// The pattern is the first word that is not a simple flag. If there is any other option, that word could be
		// an option's value instead, so it is kept.
		pattern := slices.IndexFunc(args, func(arg *syntax.Word) bool {
			return strings.TrimRight(arg.Lit(), "rRinlwvFEqc") != "-"
		})
		isOption := func(arg *syntax.Word) bool { return strings.HasPrefix(literalPrefix(arg), "-") }
		if pattern >= 0 && !slices.ContainsFunc(args[pattern:], isOption) {
			return args[pattern : pattern+1]
		}
	}
	return nil
}

// valuesOf returns the words that hold the values of the given options.
func valuesOf(args []*syntax.Word, options ...string) (values []*syntax.Word) {
	for i, arg := range args {
		name, _, joined := strings.Cut(literalPrefix(arg), "=")
		switch {
		case !slices.Contains(options, name):
		case joined || len(arg.Parts) > 1:
			values = append(values, arg)
		case i+1 < len(args):
			values = append(values, args[i+1])
		}
	}
	return values
}

// literalPrefix returns a word up to its first quotation mark or expansion.
func literalPrefix(word *syntax.Word) string {
	if literal, ok := word.Parts[0].(*syntax.Lit); ok {
		return literal.Value
	}
	return ""
}

// blankOut replaces the literal parts of a word with spaces. It keeps substitutions, because they are run.
func blankOut(command []byte, parts []syntax.WordPart) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			blankOut(command, part.Parts)
		case *syntax.Lit, *syntax.SglQuoted:
			for i := part.Pos().Offset(); i < min(part.End().Offset(), uint(len(command))); i++ {
				command[i] = ' '
			}
		}
	}
}
