package gate

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
)

// scanStructured checks a tool, such as git_push, whose name says what it does and whose arguments act as flags.
func (s *scan) scanStructured(tool tools.Name, arguments frame.Value) {
	if !tool.Has("git", "push", "branch", "delete", "remove", "rm", "rmdir", "drop", "truncate", "destroy", "terminate") {
		return
	}
	flags, operands := s.readFlags(arguments)
	flags = append(flags, tool...)
	if flags.Has("dry") {
		return
	}
	if tool.Has("git", "push", "branch") {
		s.scanStructuredGit(tool, flags, operands)
	}
	deletes := tool.Has("delete", "remove", "rm", "rmdir")
	if deletes && flags.Has("recursive", "recursively") {
		s.checkRecursiveDelete(slices.DeleteFunc(operands, func(operand string) bool { return operand == "" }))
	}
	if (deletes || tool.Has("drop", "truncate")) &&
		slices.Contains([]string{"table", "tables", "database", "schema", "collection"}, tool.Last()) {
		s.report(sqlDrop)
	}
	isResource := isOneOf(tool.Last(), "repo", "repository", "project", "bucket", "cluster", "namespace", "instance",
		"instances", "volume", "stack")
	if tool.Has("delete", "destroy", "terminate") && (isResource || tool.Has("kubectl", "terraform", "pulumi")) {
		s.report(resourceDelete)
	}
}

// scanStructuredGit applies the git rules to a tool whose name mentions git, a push or a branch.
func (s *scan) scanStructuredGit(tool, flags tools.Name, operands []string) {
	forced, deletes := flags.Has("force", "forced", "mirror"), flags.Has("delete", "remove")
	switch {
	case flags.Has("stash"):
		s.reportIf(flags.Has("clear", "drop"), discardWork)
	case tool.Has("git") && flags.Has("restore"):
		s.reportIf(!flags.Has("staged"), discardWork)
	case flags.Has("push") && forced:
		s.report(forcedPush)
	case flags.Has("push") && deletes, flags.Has("branch") && deletes && forced:
		s.report(forcedBranchDelete)
	case !tool.Has("git"):
		// The remaining words are too common to mean git unless the tool's name says so.
	case flags.Has("push"):
		s.scanGitPush(slices.Concat([]string{"--"}, operands))
	case flags.Has("reset") && flags.Has("hard"):
		s.report(hardReset)
	case flags.Has("clean") && forced:
		s.report(recursiveDelete)
	}
}

// readFlags turns a tool's arguments into flags and operands. The flags are the words in the name of each argument
// that is true, and in the value of each argument that selects an action. The operands are the refs and paths.
func (s *scan) readFlags(arguments frame.Value) (flags tools.Name, operands []string) {
	for key, value := range arguments.Members() {
		if len(key) > maxKey || len(value) > maxScript {
			continue
		}
		switch name := tools.Split(key.Text()); {
		case string(value) == "true", string(value) == "1", strings.EqualFold(value.Text(), "true"):
			if !name.Has("no") {
				flags = append(flags, name...)
			}
		case name.Has("mode", "action", "operation", "type", "subcommand"):
			flags = append(flags, tools.Split(value.Text())...)
		case name.IsPath(), name.Has("ref", "refs", "refspec", "refspecs", "branch"):
			operands = append(append(operands, value.Text()), s.stringsOf(value)...)
		case name.Last() == "options":
			nested, _ := s.readFlags(unlessNestedOptions(value))
			flags = append(flags, nested...)
		}
	}
	return flags, operands
}

// unlessNestedOptions returns options, or nil if it contains another options object. This stops readFlags from
// recursing further.
func unlessNestedOptions(options frame.Value) frame.Value {
	for key := range options.Members() {
		if len(key) <= maxKey && tools.Split(key.Text()).Last() == "options" {
			return nil
		}
	}
	return options
}
