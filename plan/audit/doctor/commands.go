package doctor

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/resource/client"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// checkCommand checks that the entry is well formed, and that its client can find its program and interpreter.
func (c checker) checkCommand(ctx context.Context, entry inventory.Entry) {
	c.checkKeys(entry)
	// From WSL, mcpm cannot tell which programs a client on Windows finds.
	if !c.Machine.BelongsToWindows(entry.File.Path) {
		c.checkProgram(ctx, entry)
	}
}

// checkProgram looks for the entry's program as its client would, and reports one that is missing, is another mcpm, or
// needs a newer Node.
func (c checker) checkProgram(ctx context.Context, entry inventory.Entry) {
	name := entry.Entry.Command
	firstWord, _, hasSpace := strings.Cut(name, " ")
	if hasSpace && !strings.ContainsAny(firstWord, `/\`) && findProgram(name, c.paths.shell) == "" {
		// The command line is not shown, because it may hold a credential.
		c.AddFinding(finding.Error, finding.CommandMissing, entry.Address(),
			"has a whole line as its command, which most clients take for the name of a program",
			"Move all but the first word into its arguments, in "+entry.File.Path+".")
		return
	}
	c.checkFiles(entry)
	// A command with a variable or a relative path cannot be checked, because only the client can resolve it.
	if name == "" || strings.Contains(name, "$") || strings.ContainsAny(name, `/\`) && !filepath.IsAbs(name) {
		return
	}
	search := c.paths
	// If the entry sets PATH, a desktop app searches only that.
	if entryPath := entry.Entry.Env["PATH"]; entryPath != "" && !strings.Contains(entryPath, "$") {
		search = searchPaths{
			shell: append(filepath.SplitList(entryPath), search.shell...), desktop: filepath.SplitList(entryPath),
		}
	}
	program := findProgram(name, search.shell)
	if filepath.IsAbs(name) {
		program, _ = exec.LookPath(name)
	}
	if program == "" {
		c.AddFinding(finding.Error, finding.CommandMissing, entry.Address(),
			fmt.Sprintf("starts %s, which is not installed, or not on your PATH", entry.Mask(name)),
			"Install it, or correct the entry in "+entry.File.Path+".")
		return
	}
	args := entry.Entry.Args
	startsStackServer := name == client.Command && len(args) == 2 && strings.Contains(args[1], "/")
	if startsStackServer && !disk.SameFile(program, c.Executable) {
		c.AddFinding(finding.Error, finding.OtherMcpm, entry.Address(),
			fmt.Sprintf("would start %s, which is not this mcpm", program),
			fmt.Sprintf("Other tools have the same name. Put %s first on your PATH, or remove the other.",
				filepath.Dir(c.Executable)))
	}
	interpreter := interpreterOf(program)
	if interpreter == "node" || filepath.Base(program) == "node" {
		c.checkNodeVersion(ctx, entry.Address(),
			findProgram("node", append([]string{filepath.Dir(program)}, search.shell...)), "")
	}
	c.checkDesktopPath(entry, program, interpreter, search)
}

// checkFiles checks that the entry's working folder and script exist. Their paths break when a project moves.
func (c checker) checkFiles(entry inventory.Entry) {
	needed := []string{entry.Entry.Cwd}
	args := entry.Entry.Args
	if len(args) > 0 && slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".py", ".sh"}, filepath.Ext(args[0])) {
		needed = append(needed, args[0])
	}
	for _, path := range needed {
		if filepath.IsAbs(path) && !strings.Contains(path, "$") && !disk.Exists(path) {
			c.AddFinding(finding.Error, finding.CommandMissing, entry.Address(),
				fmt.Sprintf("needs %s, which does not exist", path),
				"Put it back, or correct the entry in "+entry.File.Path+".")
		}
	}
}

// checkDesktopPath reports a program or interpreter that a shell finds, but that a client started from the desktop
// may not find. It records a repair if the entry can be edited.
func (c checker) checkDesktopPath(entry inventory.Entry, program, interpreter string, search searchPaths) {
	desktopClient := slices.IndexFunc(entry.File.Clients, func(id string) bool {
		client, known := clients.Lookup(id)
		return known && !client.InTerminal()
	})
	unreachable := ""
	switch {
	case desktopClient < 0:
		return
	case !filepath.IsAbs(entry.Entry.Command) && findProgram(entry.Entry.Command, search.desktop) == "":
		unreachable = program
	case interpreter != "" && findProgram(interpreter, search.desktop) == "":
		unreachable = findProgram(interpreter, append([]string{filepath.Dir(program)}, search.shell...))
	}
	if unreachable == "" {
		return
	}
	client, _ := clients.Lookup(entry.File.Clients[desktopClient])
	// Only a user's own file is repaired. An absolute path does not belong in a shared file, and most editors take
	// their PATH from the shell anyway.
	severity, remedy := finding.Info, "If so, start the client from a terminal, or link the program into /usr/local/bin."
	if entry.File.Scope == stack.ScopeUser {
		severity = finding.Warning
		remedy = `Write the whole path into the entry, or have mcpm start the server: "mcpm import --include-home".`
	}
	if severity == finding.Warning && entry.File.Editable && entry.Project == "" &&
		inventory.AppliedBy(c.records(), entry) == "" {
		repaired := entry.Entry
		repaired.Command = program
		if interpreter != "" && findProgram(interpreter, search.desktop) == "" {
			repaired.Env = map[string]string{}
			maps.Copy(repaired.Env, entry.Entry.Env)
			repaired.Env["PATH"] = strings.Join(append([]string{
				filepath.Dir(findProgram(interpreter, append([]string{filepath.Dir(program)}, search.shell...))),
			}, search.desktop...), string(filepath.ListSeparator))
		}
		if normalized, err := client.Format(stack.ScopeUser).Normalize(repaired); err == nil {
			c.repairs = append(c.repairs, repair{entry, normalized})
			remedy = `"mcpm doctor --fix" writes the whole path into the entry.`
		}
	}
	c.AddFinding(severity, finding.CommandOffPath, entry.Address(),
		fmt.Sprintf("needs %s, which %s puts on a shell's PATH, and %s may not find when it is started from the desktop",
			unreachable, installerOf(unreachable), client.Title), remedy)
}

// interpreterOf returns the program named in a script's "#!/usr/bin/env" line, or "".
func interpreterOf(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	const maxLineLength = 256
	line, _ := bufio.NewReader(io.LimitReader(file, maxLineLength)).ReadString('\n')
	if words := strings.Fields(strings.Replace(line, " -S ", " ", 1)); len(words) > 1 && words[0] == "#!/usr/bin/env" {
		return words[1]
	}
	return ""
}
