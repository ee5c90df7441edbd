package gate

import (
	"slices"

	"mcpm/guard/frame"
)

const (
	// maxScript is the length of the longest script that the gate reads.
	maxScript = 256 << 10
	// maxParsedBytes limits the total length of the nested scripts whose syntax trees are in memory at once. A tree
	// is much larger than its text.
	maxParsedBytes = 2 * maxScript
	// maxTreeDepth limits the depth to which a syntax tree is read. Each link of a chain such as a && b && c is a level.
	maxTreeDepth = 2048
	// maxWork limits the bytes that the gate parses, expands and unwraps for one call.
	maxWork = 4 << 20
	// maxWrapperDepth limits how many shells and wrappers may surround a command.
	maxWrapperDepth = 16
)

// scan holds the state of checking one call.
type scan struct {
	matches []ruleMatch
	// path locates the argument that is being scanned.
	path frame.Path
	// These count against maxWork, maxWrapperDepth, maxParsedBytes and maxTreeDepth.
	workLeft, wrapperDepth, parsedBytes, treeDepth int
	cwd                                            workingDir
	// createdDirs lists the folders that the script itself has created.
	createdDirs []string
	// buildOutputs lists the deleted folders that count as build output only because of their names.
	buildOutputs []string
	// keepsBackslashes is true while the arguments of a Windows command are expanded.
	keepsBackslashes bool
	// variables holds the shell variables that the script has set.
	variables map[string]string
}

// ruleMatch is a rule that the call matched. path is as in [Match].
type ruleMatch struct {
	rule ruleID
	path string
}

func newScan() *scan { return &scan{workLeft: maxWork} }

// report records that the current argument matched a rule, unless the call has matched that rule already.
func (s *scan) report(rule ruleID) {
	if slices.ContainsFunc(s.matches, func(f ruleMatch) bool { return f.rule == rule }) {
		return
	}
	path := ""
	if len(s.path) > 0 {
		path = "params.arguments." + s.path.String()
	}
	s.matches = append(s.matches, ruleMatch{rule, path})
}

// spend subtracts bytes from the work limit, and reports whether the scan may continue. If the limit is used up, or too
// many wrappers surround the command, it reports the command-unread rule.
func (s *scan) spend(bytes int) bool {
	s.workLeft -= bytes
	if s.workLeft < 0 || s.wrapperDepth > maxWrapperDepth {
		s.report(commandUnread)
		return false
	}
	return true
}

// giveUp stops the scan, and reports the command-unread rule.
func (s *scan) giveUp() {
	s.workLeft = -1
	s.report(commandUnread)
}

// descend reports whether one more level of the syntax tree may be read. If so, the caller must call ascend afterwards.
func (s *scan) descend() bool {
	if s.treeDepth == maxTreeDepth {
		s.report(commandUnread)
		return false
	}
	s.treeDepth++
	return true
}

func (s *scan) ascend() { s.treeDepth-- }

func (s *scan) reportIf(condition bool, rule ruleID) {
	if condition {
		s.report(rule)
	}
}
