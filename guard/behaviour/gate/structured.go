package gate

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
)

// structured reads a tool whose name is the command, and whose arguments are its switches.
func (s *scan) structured(tool tools.Name, arguments frame.Value) {
	if !tool.Has("git", "push", "branch", "delete", "remove", "rm", "rmdir", "drop", "truncate", "destroy", "terminate") {
		return
	}
	said, operands := s.switches(arguments)
	said = append(said, tool...)
	if said.Has("dry") {
		return
	}
	if tool.Has("git", "push", "branch") {
		s.structuredGit(tool, said, operands)
	}
	deletes := tool.Has("delete", "remove", "rm", "rmdir")
	if deletes && said.Has("recursive", "recursively") {
		s.removeTrees(slices.DeleteFunc(operands, func(operand string) bool { return operand == "" }))
	}
	if (deletes || tool.Has("drop", "truncate")) &&
		slices.Contains([]string{"table", "tables", "database", "schema", "collection"}, tool.Last()) {
		s.note(sqlDrop)
	}
	isResource := isOneOf(tool.Last(), "repo", "repository", "project", "bucket", "cluster", "namespace", "instance",
		"instances", "volume", "stack")
	if tool.Has("delete", "destroy", "terminate") && (isResource || tool.Has("kubectl", "terraform", "pulumi")) {
		s.note(resourceDelete)
	}
}

func (s *scan) structuredGit(tool, said tools.Name, operands []string) {
	forced, deletes := said.Has("force", "forced", "mirror"), said.Has("delete", "remove")
	switch {
	case said.Has("stash"):
		s.noteIf(said.Has("clear", "drop"), discardWork)
	case tool.Has("git") && said.Has("restore"):
		s.noteIf(!said.Has("staged"), discardWork)
	case said.Has("push") && forced:
		s.note(forcedPush)
	case said.Has("push") && deletes, said.Has("branch") && deletes && forced:
		s.note(forcedBranchDelete)
	case !tool.Has("git"):
	case said.Has("push"):
		s.push(slices.Concat([]string{"--"}, operands))
	case said.Has("reset") && said.Has("hard"):
		s.note(hardReset)
	case said.Has("clean") && forced:
		s.note(recursiveDelete)
	}
}

// switches returns the words of the arguments that are on and of those that choose what is done, and the refs and
// paths.
func (s *scan) switches(arguments frame.Value) (said tools.Name, operands []string) {
	for key, value := range arguments.Members() {
		if len(key) > maxKey || len(value) > maxScript {
			continue
		}
		switch name := tools.Split(key.Text()); {
		case string(value) == "true", string(value) == "1", strings.EqualFold(value.Text(), "true"):
			if !name.Has("no") {
				said = append(said, name...)
			}
		case name.Has("mode", "action", "operation", "type", "subcommand"):
			said = append(said, tools.Split(value.Text())...)
		case name.IsPath(), name.Has("ref", "refs", "refspec", "refspecs", "branch"):
			operands = append(append(operands, value.Text()), s.texts(value)...)
		case name.Last() == "options":
			nested, _ := s.switches(shallow(value))
			said = append(said, nested...)
		}
	}
	return said, operands
}

// shallow returns no value for one that nests options again.
func shallow(options frame.Value) frame.Value {
	for key := range options.Members() {
		if len(key) <= maxKey && tools.Split(key.Text()).Last() == "options" {
			return nil
		}
	}
	return options
}
