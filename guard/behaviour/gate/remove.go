package gate

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/gate/loss"
)

// scanFileCommand scans the programs that delete files, and those such as cd that change what a later path means.
func (s *scan) scanFileCommand(program string, args []string) {
	switch program {
	case "rm", "unlink", "shred":
		s.scanRm(args)
	case "rimraf", "del-cli":
		s.scanRm(append([]string{"-r"}, args...))
	case "truncate":
		opts, operands := (optionSpec{letters: "sr", names: "size reference"}).parse(args)
		if slices.Contains(opts.values("s", "size"), "0") {
			s.checkFileDelete(operands)
		}
	case "rsync":
		s.scanRsync(args)
	case "cd", "pushd", "chdir", "set-location":
		s.scanCd(args)
	case "mkdir":
		s.scanMkdir(args)
	}
}

// workingDir is the folder that a script has changed to with cd, as the script wrote it.
type workingDir struct {
	path string
	// isCertain is true if the following commands run only when the cd has succeeded.
	isCertain bool
}

// scanCd follows a change of folder. The new folder is uncertain only if it is relative to one that was uncertain.
func (s *scan) scanCd(args []string) {
	_, operands := optionSpec{}.parse(args)
	target := "~"
	if len(operands) > 0 {
		target = operands[0]
	}
	if joined := s.cwd.join(target); len(joined) <= maxPath {
		s.cwd = workingDir{joined, s.cwd.isCertain || s.cwd.path == "" || joined == target}
	}
}

// join resolves a path against the folder. It leaves alone a path that starts at the root, a drive, a home folder or a
// variable.
func (d workingDir) join(file string) string {
	if d.path == "" || file == "" || strings.ContainsAny(file[:1], `/\~$%`) || strings.Index(file, ":") == 1 {
		return file
	}
	return d.path + "/" + file
}

// scanMkdir remembers the folders that mkdir creates. It ignores mkdir -p, because the folder may have existed already.
func (s *scan) scanMkdir(args []string) {
	const maxCreatedDirs = 64
	opts, operands := optionSpec{letters: "m"}.parse(args)
	if !opts.has("p", "parents") && len(s.createdDirs) < maxCreatedDirs {
		for _, operand := range operands[:min(len(operands), maxCreatedDirs)] {
			s.createdDirs = append(s.createdDirs, normalizePath(s.cwd.join(operand)))
		}
	}
}

// lossIfDeleted classifies a path relative to the script's working folder. If an earlier cd may have failed, it assumes
// the worse of the two cases.
func (s *scan) lossIfDeleted(file string) loss.Level {
	joined := s.cwd.join(file)
	switch {
	case slices.Contains(s.createdDirs, normalizePath(joined)):
		return loss.Rebuildable
	case s.cwd.isCertain || joined == file:
		return loss.Of(joined)
	}
	return max(loss.Of(joined), loss.Of(file))
}

// allRebuildable reports whether files is not empty and every path in it can be made again, as build output can.
func (s *scan) allRebuildable(files []string) bool {
	return len(files) > 0 &&
		!slices.ContainsFunc(files, func(file string) bool { return s.lossIfDeleted(file) != loss.Rebuildable })
}

// checkRecursiveDelete reports the rules that the recursive deletion of files matches. The files may be patterns.
func (s *scan) checkRecursiveDelete(files []string) {
	// With no operands, the files come from somewhere that the gate cannot see, so assume that they matter.
	s.reportIf(len(files) == 0, recursiveDelete)
	for _, pattern := range files {
		for _, file := range expandBraces(pattern) {
			if !s.spend(len(file) + len(s.cwd.path)) {
				return
			}
			lost := s.lossIfDeleted(file)
			if lost == loss.Rebuildable {
				s.report(buildDelete)
				s.recordBuildOutput(s.cwd.join(file))
			}
			s.reportIf(lost >= loss.Work, recursiveDelete)
			s.reportIf(lost == loss.Wide, wideDelete)
		}
	}
}

// checkFileDelete checks a deletion that is not recursive. That is allowed, unless it uses a broad pattern or removes a
// document or a settings file that has no other copy.
func (s *scan) checkFileDelete(files []string) {
	for _, file := range files {
		if len(file) > maxPath || !s.spend(len(file)+len(s.cwd.path)) {
			continue
		}
		names := loss.SplitPath(s.cwd.join(file) + "/.")
		// A personal file is a pattern anywhere in a home folder, or a dot-file directly in it.
		isPersonal := names[0] == "~" && (strings.Contains(file, "*") || len(names) == 2 && names[1][0] == '.')
		losesUserData := (isPersonal || loss.IsDocument(names)) && s.lossIfDeleted(file) == loss.Wide
		losesSettings := loss.IsIrreplaceable(names[len(names)-1]) && s.lossIfDeleted(file) != loss.Rebuildable
		if loss.IsSourceGlob(file) || losesUserData || losesSettings {
			s.checkRecursiveDelete([]string{file})
		}
	}
}

// expandBraces expands one pair of braces, as in packages/{a,b}/dist.
func expandBraces(word string) (expanded []string) {
	before, rest, _ := strings.Cut(word, "{")
	choices, after, closed := strings.Cut(rest, "}")
	if !closed || !strings.Contains(choices, ",") || len(word) > maxPath {
		return []string{word}
	}
	for choice := range strings.SplitSeq(choices, ",") {
		expanded = append(expanded, before+choice+after)
	}
	return expanded
}

func (s *scan) scanRm(args []string) {
	opts, operands := optionSpec{}.parse(args)
	if opts.has("rR", "recursive") {
		s.checkRecursiveDelete(operands)
	} else {
		s.checkFileDelete(operands)
	}
}

// scanRsync treats rsync --delete as a deletion of the destination, since it removes everything that the source lacks.
func (s *scan) scanRsync(args []string) {
	opts, operands := optionSpec{letters: "ef", names: "exclude include filter exclude-from include-from rsh"}.parse(args)
	deletes := slices.ContainsFunc(opts, func(o option) bool {
		return strings.HasPrefix(o.name, "-del") && o.name != "-delay-updates"
	})
	if !deletes || opts.has("n", "dry-run", "list-only") || len(operands) < 2 {
		return
	}
	destination := operands[len(operands)-1]
	// In HOST:PATH, a relative path starts at the remote home folder. A host of one letter is a Windows drive.
	if host, remote, found := strings.Cut(destination, ":"); found && len(host) > 1 {
		destination = workingDir{path: "~"}.join(remote + "/")
	}
	s.checkRecursiveDelete([]string{destination})
}
