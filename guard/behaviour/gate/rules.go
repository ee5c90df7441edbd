package gate

import (
	_ "embed"
	"strings"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

type ruleID int

const (
	forcedPush ruleID = iota
	plainPush
	hardReset
	discardWork
	forcedBranchDelete
	buildDelete
	recursiveDelete
	wideDelete
	resourceDelete
	packagePublish
	downloadToShell
	diskWrite
	sudoersAccess
	keyAccess
	forkBomb
	sqlDrop
	destructiveTool
	commandUnread
	ruleCount
)

// rules describes each rule. owasp is its category in the OWASP MCP Top 10, action is its default action, and summary
// completes the sentence "The call ...".
var rules = [ruleCount]struct {
	id, owasp string
	action    guarding.Action
	summary   string
}{
	forcedPush:         {"forced-push", "MCP05", guarding.Ask, "forces a push"},
	plainPush:          {"plain-push", "MCP05", guarding.Warn, "pushes commits"},
	hardReset:          {"hard-reset", "MCP05", guarding.Ask, "discards uncommitted work with a hard reset"},
	discardWork:        {"discard-work", "MCP05", guarding.Ask, "discards uncommitted changes, stashes or history"},
	forcedBranchDelete: {"forced-branch-delete", "MCP05", guarding.Ask, "deletes a branch by force, or on a remote"},
	buildDelete: {
		"build-delete", "MCP05", guarding.Pass, "deletes what a build makes again, or what is temporary",
	},
	recursiveDelete: {
		"recursive-delete", "MCP05", guarding.Ask, "deletes folders or sources that no build makes again",
	},
	wideDelete: {
		"wide-delete", "MCP05", guarding.Ask,
		"deletes the root, a system folder, a home, one of a home's folders, or what is above the project",
	},
	resourceDelete: {
		"resource-delete", "MCP05", guarding.Ask, "deletes resources of a cloud, a cluster or a container engine",
	},
	packagePublish: {
		"package-publish", "MCP05", guarding.Ask, "publishes or withdraws a package, an image or a release",
	},
	downloadToShell: {"download-to-shell", "MCP05", guarding.Ask, "runs a download as a script"},
	diskWrite:       {"disk-write", "MCP05", guarding.Ask, "formats, partitions or overwrites a disk"},
	sudoersAccess:   {"sudoers-access", "MCP02", guarding.Ask, "reads or changes who may use sudo"},
	keyAccess:       {"key-access", "MCP01", guarding.Ask, "runs a command on private or authorised keys"},
	forkBomb:        {"fork-bomb", "MCP05", guarding.Ask, "starts processes without end"},
	sqlDrop:         {"sql-drop", "MCP05", guarding.Ask, "drops or empties a table, a schema or a database"},
	destructiveTool: {
		"destructive-tool", "MCP02", guarding.Ask, "calls a tool that may be destructive, under ask_destructive",
	},
	commandUnread: {
		"command-unread", "MCP05", guarding.Ask, "holds a command that is too long or too deeply nested to read",
	},
}

//go:embed examples.txt
var examples string

// Rules lists the gate's rules. Each example is a tool's name and its JSON arguments. An example that needs a guard
// setting starts with that setting and a vertical bar.
func Rules() []guarding.Rule {
	list := make([]guarding.Rule, len(rules))
	for i, r := range rules {
		list[i] = guarding.Rule{ID: r.id, OWASP: r.owasp, Action: r.action, Summary: r.summary}
	}
	return guarding.AddExamples(list, examples, func(example string) string {
		if command, ok := strings.CutPrefix(example, "$ "); ok {
			return `run {"command":` + string(frame.AppendString(nil, command)) + "}"
		}
		return example
	})
}
