package gate

import (
	"path"
	"slices"
	"strings"
)

func (s *scan) git(args []string) {
	global, args := grammar{
		letters: "Cc", names: "git-dir work-tree namespace config-env attr-source", inOrder: true,
	}.parse(args)
	if len(args) == 0 || slices.Contains(args, "--help") {
		return
	}
	s.gitAlias(global.values("c"), args)
	given, operands := gitGrammar(args[0]).parse(args[1:])
	s.noteIf(s.discards(args, given, operands), discardWork)
	switch args[0] {
	case "push":
		s.push(args[1:])
	case "reset":
		s.noteIf(given.has("", "hard"), hardReset)
	case "checkout", "switch":
		s.noteIf(given.has("f", "force", "discard-changes"), hardReset)
	case "update-ref":
		s.noteIf(given.has("d"), forcedBranchDelete)
	case "branch":
		s.noteIf(given.has("D") || given.has("d", "delete") && given.has("f", "force"), forcedBranchDelete)
	case "clean":
		s.noteIf(given.has("f", "force") && !given.has("n", "dry-run") && !s.areRebuilt(operands), recursiveDelete)
	case "rebase":
		for _, script := range given.values("x", "exec") {
			s.script(script, "")
		}
	case "submodule", "bisect":
		if len(operands) > 0 && isOneOf(operands[0], "foreach", "run") {
			_, command := grammar{inOrder: true}.parse(args[slices.Index(args, operands[0])+1:])
			s.script(strings.Join(command, " "), "")
		}
	}
}

// discards reports whether a subcommand throws away what no commit has, or rewrites all history.
func (s *scan) discards(args []string, given options, operands []string) bool {
	if given.has("np", "dry-run", "patch", "ours", "theirs", "analyze") {
		return false
	}
	verb := append(slices.Clip(operands), "")[0]
	switch args[0] {
	case "checkout":
		files := checkedOut(args[1:], operands)
		return !given.has("bB", "orphan") && len(files) > 0 && !s.areRebuilt(files)
	case "restore":
		onlyIndex := given.has("S", "staged") && !given.has("W", "worktree")
		return !onlyIndex && !s.areRebuilt(operands)
	case "rm":
		return given.has("f", "force") && !given.has("", "cached") && !s.areRebuilt(operands)
	case "stash", "reflog":
		return isOneOf(verb, "clear", "drop", "expire")
	case "worktree":
		return verb == "remove" && given.has("f", "force")
	case "gc":
		return slices.Contains(args, "--prune=now") || slices.Contains(args, "--prune=all")
	}
	return isOneOf(args[0], "filter-branch", "filter-repo")
}

func gitGrammar(subcommand string) grammar {
	switch subcommand {
	case "clean":
		return grammar{letters: "e", names: "exclude"}
	case "rebase":
		return grammar{letters: "x", names: "exec"}
	case "checkout", "switch":
		return grammar{letters: "bBcC"}
	case "restore":
		return grammar{letters: "s", names: "source"}
	case "stash":
		return grammar{letters: "m", names: "message"}
	}
	return grammar{}
}

// checkedOut returns the operands of git checkout that are paths. One alone is a branch, unless it looks like none.
func checkedOut(args, operands []string) []string {
	if at := slices.Index(args, "--"); at >= 0 {
		return args[at+1:]
	}
	if len(operands) != 1 {
		return operands[min(1, len(operands)):]
	}
	name := operands[0]
	isPath := strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/") || strings.Contains(name, "*") ||
		slices.Contains(sourceFolders, name) || slices.Contains(sourceEndings, path.Ext(name))
	if !isPath {
		return nil
	}
	return operands
}

// gitAlias reads what the subcommand stands for, if one of the settings makes it an alias.
func (s *scan) gitAlias(settings, args []string) {
	for _, setting := range settings {
		if alias, ok := strings.CutPrefix(setting, "alias."+args[0]+"="); ok {
			script, inShell := strings.CutPrefix(alias, "!")
			if !inShell {
				script = "git " + script
			}
			s.script(script+" "+strings.Join(args[1:], " "), "")
		}
	}
}

func (s *scan) noteIf(holds bool, rule ruleID) {
	if holds {
		s.note(rule)
	}
}

func (s *scan) push(args []string) {
	given, operands := grammar{letters: "o", names: "push-option repo receive-pack exec"}.parse(args)
	starts := func(sign string) bool {
		return slices.ContainsFunc(operands, func(ref string) bool { return len(ref) > 1 && strings.HasPrefix(ref, sign) })
	}
	if given.has("n", "dry-run") && !given.has("", "no-dry-run") {
		return
	}
	forced, deletes := given.has("f", "force-with-lease", "mirror") || starts("+"), given.has("d", "delete", "prune") ||
		starts(":")
	s.noteIf(forced, forcedPush)
	s.noteIf(deletes, forcedBranchDelete)
	s.noteIf(!forced && !deletes, plainPush)
}
