package gate

import (
	"slices"
	"strings"
)

// onFiles reads the programs that delete, and those that change what a later path means.
func (s *scan) onFiles(program string, args []string) {
	switch program {
	case "rm", "unlink", "shred":
		s.remove(args)
	case "rimraf", "del-cli":
		s.remove(append([]string{"-r"}, args...))
	case "truncate":
		given, operands := (grammar{letters: "sr", names: "size reference"}).parse(args)
		if slices.Contains(given.values("s", "size"), "0") {
			s.removeFiles(operands)
		}
	case "rsync":
		s.rsync(args)
	case "cd", "pushd":
		s.changeFolder(args)
	case "mkdir":
		s.makeFolders(args)
	case "remove-item", "ri", "rmdir", "rd", "del", "erase":
		s.removeOnWindows(args)
	}
}

// folder is where a script has gone with cd, as it was written.
type folder struct {
	path string
	// sure says that what follows runs only if the cd has worked.
	sure bool
}

func (s *scan) changeFolder(args []string) {
	_, operands := grammar{}.parse(args)
	target := "~"
	if len(operands) > 0 {
		target = operands[0]
	}
	if joined := s.folder.join(target); len(joined) <= maxPath {
		s.folder = folder{joined, s.folder.sure || s.folder.path == "" || joined == target}
	}
}

func (f folder) join(file string) string {
	if f.path == "" || file == "" || strings.ContainsAny(file[:1], `/\~$%`) || strings.Index(file, ":") == 1 {
		return file
	}
	return f.path + "/" + file
}

// makeFolders notes what mkdir makes. With -p it may have been there before.
func (s *scan) makeFolders(args []string) {
	const most = 64
	if given, operands := (grammar{letters: "m"}).parse(args); !given.has("p", "parents") && len(s.made) < most {
		for _, operand := range operands[:min(len(operands), most)] {
			s.made = append(s.made, normal(s.folder.join(operand)))
		}
	}
}

func (s *scan) lossAt(file string) loss {
	joined := s.folder.join(file)
	switch {
	case slices.Contains(s.made, normal(joined)):
		return rebuilt
	case s.folder.sure || joined == file:
		return lossOf(joined)
	}
	return max(lossOf(joined), lossOf(file))
}

// areRebuilt reports whether there are paths, and nothing is lost with any.
func (s *scan) areRebuilt(files []string) bool {
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return s.lossAt(file) != rebuilt })
}

// removeTrees notes the deletion of paths with all that is in them.
func (s *scan) removeTrees(files []string) {
	s.noteIf(len(files) == 0, recursiveDelete)
	for _, written := range files {
		for _, file := range alternatives(written) {
			if !s.afford(len(file) + len(s.folder.path)) {
				return
			}
			cost := s.lossAt(file)
			if cost == rebuilt {
				s.note(buildDelete)
				s.noteOutput(s.folder.join(file))
			}
			s.noteIf(cost >= work, recursiveDelete)
			s.noteIf(cost == wide, wideDelete)
		}
	}
}

// removeFiles lets a file go that is named by itself, unless it is a document or a setting that has no other copy.
func (s *scan) removeFiles(files []string) {
	for _, file := range files {
		if len(file) > maxPath || !s.afford(len(file)+len(s.folder.path)) {
			continue
		}
		names := namesOf(s.folder.join(file) + "/.")
		isPersonal := names[0] == "~" && (strings.Contains(file, "*") || len(names) == 2 && names[1][0] == '.')
		if isSources(file) || (isPersonal || isDocument(names)) && s.lossAt(file) == wide ||
			isOnlyCopy(names[len(names)-1]) && s.lossAt(file) != rebuilt {
			s.removeTrees([]string{file})
		}
	}
}

// alternatives expands one pair of braces, as in packages/{a,b}/dist.
func alternatives(word string) (all []string) {
	before, rest, _ := strings.Cut(word, "{")
	choices, after, closed := strings.Cut(rest, "}")
	if !closed || !strings.Contains(choices, ",") || len(word) > maxPath {
		return []string{word}
	}
	for choice := range strings.SplitSeq(choices, ",") {
		all = append(all, before+choice+after)
	}
	return all
}

func (s *scan) remove(args []string) {
	given, operands := grammar{}.parse(args)
	if given.has("rR", "recursive") {
		s.removeTrees(operands)
	} else {
		s.removeFiles(operands)
	}
}

func (s *scan) removeOnWindows(args []string) {
	var files []string
	recurses := false
	for i := 0; i < len(args); i++ {
		switch arg := strings.ToLower(args[i]); {
		case arg == "-whatif":
			return
		case isOneOf(arg, "/s", "/s/q", "/q/s"), isOneOf(arg, "-r", "-re", "-rec", "-recur", "-recurse"):
			recurses = true
		case isOneOf(arg, "-erroraction", "-ea"):
			i++
		case !strings.HasPrefix(arg, "-") && !isOneOf(arg, "/q", "/f"):
			files = slices.AppendSeq(files, strings.FieldsFuncSeq(arg, func(r rune) bool { return r == ',' }))
		}
	}
	if recurses {
		s.removeTrees(files)
	} else {
		s.removeFiles(files)
	}
}

// rsync can delete all that its destination has and its source lacks.
func (s *scan) rsync(args []string) {
	given, operands := grammar{letters: "ef", names: "exclude include filter exclude-from include-from rsh"}.parse(args)
	deletes := slices.ContainsFunc(given, func(o option) bool {
		return strings.HasPrefix(o.name, "-del") && o.name != "-delay-updates"
	})
	if !deletes || given.has("n", "dry-run", "list-only") || len(operands) < 2 {
		return
	}
	destination := operands[len(operands)-1]
	if host, remote, found := strings.Cut(destination, ":"); found && len(host) > 1 {
		destination = folder{path: "~"}.join(remote + "/")
	}
	s.removeTrees([]string{destination})
}
