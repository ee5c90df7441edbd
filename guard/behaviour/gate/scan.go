package gate

import (
	"slices"

	"mcpm/guard/frame"
)

const (
	// maxScript is the length of the longest script that is read.
	maxScript = 256 << 10
	// maxHeld bounds the scripts within scripts that are held as trees at once, each far larger than its text.
	maxHeld = 2 * maxScript
	// maxLevels bounds how far down a script's tree is read. Each link of a chain such as a && b && c is a level.
	maxLevels = 2048
	// maxWork bounds the bytes that one call has the gate parse, expand and unwrap.
	maxWork = 4 << 20
	// maxDepth bounds the shells and wrappers around a command.
	maxDepth = 16
)

// scan is the judging of one call.
type scan struct {
	found []found
	// path leads from the arguments to the one that is being read.
	path                      frame.Path
	work, depth, held, levels int
	folder                    folder
	// made has the folders that the script itself has made.
	made []string
	// outputs has the folders that it deletes, and that only their names mark as output of a build.
	outputs   []string
	variables map[string]string
}

type found struct {
	rule ruleID
	path string
}

func newScan() *scan { return &scan{work: maxWork} }

func (s *scan) note(rule ruleID) {
	if slices.ContainsFunc(s.found, func(f found) bool { return f.rule == rule }) {
		return
	}
	path := ""
	if len(s.path) > 0 {
		path = "params.arguments." + s.path.String()
	}
	s.found = append(s.found, found{rule, path})
}

// afford reports whether there is work left for so many bytes. What is not read is not passed in silence.
func (s *scan) afford(bytes int) bool {
	s.work -= bytes
	if s.work < 0 || s.depth > maxDepth {
		s.note(commandUnread)
		return false
	}
	return true
}

// giveUp leaves the rest of the call unread.
func (s *scan) giveUp() {
	s.work = -1
	s.note(commandUnread)
}

// descend reports whether one more level may be read; if so, ascend is to follow.
func (s *scan) descend() bool {
	if s.levels == maxLevels {
		s.note(commandUnread)
		return false
	}
	s.levels++
	return true
}

func (s *scan) ascend() { s.levels-- }
