package hookevent

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"mcpm/providers/clients/configfile"
)

// ToolKind says what one of a client's own tools does.
type ToolKind uint8

// The kinds of tool that the hooks know.
const (
	OtherTool ToolKind = iota
	ShellTool
	EditTool
	ReadTool
	FetchTool
	SearchTool
)

// ToolUse is a call of one of a client's own tools.
type ToolUse struct {
	Kind ToolKind
	Name string
	// Input holds the arguments, and Result is the client's own form of the result, if the tool has run.
	Input, Result json.RawMessage
	// Paths holds the files or folders that the tool reads or edits.
	Paths []string
}

func kindOfTool(dialect *configfile.HookDialect, name string) ToolKind {
	for kind, names := range [...][]string{
		ShellTool: dialect.ShellTools, EditTool: dialect.FileTools, ReadTool: dialect.ReadTools,
		FetchTool: dialect.FetchTools, SearchTool: dialect.SearchTools,
	} {
		if slices.Contains(names, name) {
			return ToolKind(kind)
		}
	}
	return OtherTool
}

// readToolUse returns the tool of an event, and its command, URL or query.
func readToolUse(dialect *configfile.HookDialect, in rawEvent) (use ToolUse, text string, err error) {
	use = ToolUse{Kind: kindOfTool(dialect, in.Tool), Name: in.Tool, Input: in.ToolInput, Result: in.ToolResponse}
	if use.Result == nil {
		use.Result = in.ToolOutput
	}
	// The input is decoded into a map, because a struct would also match a name in another letter case, which the client
	// does not.
	var members map[string]json.RawMessage
	isObject := json.Unmarshal(in.ToolInput, &members) == nil
	isValid := true
	member := func(name string) (value string) {
		isValid = isValid && (members[name] == nil || json.Unmarshal(members[name], &value) == nil)
		return value
	}
	switch use.Kind {
	case ShellTool:
		text = member(configfile.KeyCommand)
		if !isObject || !isValid {
			return use, "", errors.New("its tool_input does not hold the command as a string")
		}
	case FetchTool:
		text = cmp.Or(member("url"), member("prompt"))
	case SearchTool:
		text = member("query")
	case ReadTool:
		if json.Unmarshal(members["include"], &use.Paths) != nil {
			use.Paths = []string{cmp.Or(member("file_path"), member("path"), member("dir_path"), ".")}
		}
	case EditTool:
		use.Paths = patchedFiles(member(configfile.KeyCommand))
		if path := cmp.Or(member("file_path"), member("notebook_path")); path != "" {
			use.Paths = append(use.Paths, path)
		}
	case OtherTool:
	}
	return use, text, nil
}

// patchedFiles returns the files that a patch in Codex's format writes.
func patchedFiles(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, heading := range [...]string{"*** Add File: ", "*** Update File: ", "*** Move to: "} {
			if path, found := strings.CutPrefix(line, heading); found {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}
