package gate

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/gate/loss"
)

func (s *scan) scanGit(args []string) {
	global, args := optionSpec{
		letters: "Cc", names: "git-dir work-tree namespace config-env attr-source", stopsAtOperand: true,
	}.parse(args)
	if len(args) == 0 || slices.Contains(args, "--help") {
		return
	}
	s.scanGitAlias(global.values("c"), args)
	opts, operands := gitOptionSpec(args[0]).parse(args[1:])
	s.reportIf(s.discardsWork(args, opts, operands), discardWork)
	switch args[0] {
	case "push":
		s.scanGitPush(args[1:])
	case "reset":
		s.reportIf(opts.has("", "hard"), hardReset)
	case "checkout", "switch":
		s.reportIf(opts.has("f", "force", "discard-changes"), hardReset)
	case "update-ref":
		s.reportIf(opts.has("d"), forcedBranchDelete)
	case "branch":
		s.reportIf(opts.has("D") || opts.has("d", "delete") && opts.has("f", "force"), forcedBranchDelete)
	case "clean":
		s.reportIf(opts.has("f", "force") && !opts.has("n", "dry-run") && !s.allRebuildable(operands), recursiveDelete)
	case "rebase":
		for _, script := range opts.values("x", "exec") {
			s.scanScript(script, "")
		}
	case "submodule", "bisect":
		if len(operands) > 0 && isOneOf(operands[0], "foreach", "run") {
			_, command := optionSpec{stopsAtOperand: true}.parse(args[slices.Index(args, operands[0])+1:])
			s.scanScript(strings.Join(command, " "), "")
		}
	}
}

// discardsWork reports whether a git subcommand discards uncommitted work or rewrites the whole history. args starts
// with the subcommand, and opts and operands are parsed from the rest.
func (s *scan) discardsWork(args []string, opts options, operands []string) bool {
	if opts.has("np", "dry-run", "patch", "ours", "theirs", "analyze") {
		return false
	}
	verb := "" // This is the word after the subcommand, such as "drop" in "git stash drop".
	if len(operands) > 0 {
		verb = operands[0]
	}
	switch args[0] {
	case "checkout":
		files := checkoutPaths(args[1:], operands)
		return !opts.has("bB", "orphan") && len(files) > 0 && !s.allRebuildable(files)
	case "restore":
		onlyIndex := opts.has("S", "staged") && !opts.has("W", "worktree")
		return !onlyIndex && !s.allRebuildable(operands)
	case "rm":
		return opts.has("f", "force") && !opts.has("", "cached") && !s.allRebuildable(operands)
	case "stash", "reflog":
		return isOneOf(verb, "clear", "drop", "expire")
	case "worktree":
		return verb == "remove" && opts.has("f", "force")
	case "gc":
		return slices.Contains(args, "--prune=now") || slices.Contains(args, "--prune=all")
	}
	return isOneOf(args[0], "filter-branch", "filter-repo")
}

// gitOptionSpec says which options of a git subcommand take a value.
func gitOptionSpec(subcommand string) optionSpec {
	switch subcommand {
	case "clean":
		return optionSpec{letters: "e", names: "exclude"}
	case "rebase":
		return optionSpec{letters: "x", names: "exec"}
	case "checkout", "switch":
		return optionSpec{letters: "bBcC"}
	case "restore":
		return optionSpec{letters: "s", names: "source"}
	case "stash":
		return optionSpec{letters: "m", names: "message"}
	}
	return optionSpec{}
}

// checkoutPaths returns the operands of git checkout that are paths. A single operand is taken for a branch unless
// it looks like a path.
func checkoutPaths(args, operands []string) []string {
	if dashes := slices.Index(args, "--"); dashes >= 0 {
		return args[dashes+1:]
	}
	if len(operands) != 1 {
		return operands[min(1, len(operands)):]
	}
	name := operands[0]
	isPath := strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/") || strings.Contains(name, "*") ||
		loss.IsSource(name)
	if !isPath {
		return nil
	}
	return operands
}

// scanGitAlias scans the expansion of the subcommand, if a -c setting defines it as an alias.
func (s *scan) scanGitAlias(settings, args []string) {
	for _, setting := range settings {
		if alias, ok := strings.CutPrefix(setting, "alias."+args[0]+"="); ok {
			script, inShell := strings.CutPrefix(alias, "!")
			if !inShell {
				script = "git " + script
			}
			s.scanScript(script+" "+strings.Join(args[1:], " "), "")
		}
	}
}

// scanGitPush classifies a push. A ref that starts with "+" forces the push, and one that starts with ":" deletes a
// remote branch.
func (s *scan) scanGitPush(args []string) {
	opts, operands := optionSpec{letters: "o", names: "push-option repo receive-pack exec"}.parse(args)
	hasRefPrefix := func(sign string) bool {
		return slices.ContainsFunc(operands, func(ref string) bool { return len(ref) > 1 && strings.HasPrefix(ref, sign) })
	}
	if opts.has("n", "dry-run") && !opts.has("", "no-dry-run") {
		return
	}
	forced := opts.has("f", "force-with-lease", "mirror") || hasRefPrefix("+")
	deletes := opts.has("d", "delete", "prune") || hasRefPrefix(":")
	s.reportIf(forced, forcedPush)
	s.reportIf(deletes, forcedBranchDelete)
	s.reportIf(!forced && !deletes, plainPush)
}
