package launcher

import (
	"slices"
	"strings"
)

// unwrap removes one wrapper that only starts the rest of its command line, and reports whether it found one. A
// login shell is not removed, because it also sets the variables of the user's profile.
func (l *Launch) unwrap() bool {
	var inner []string
	switch l.Program() {
	case "cmd":
		inner = l.insideCmd()
		l.ThroughCmd = l.ThroughCmd || len(inner) > 0
	case "sh", "bash", "zsh":
		if len(l.Args) == 2 && l.Args[0] == "-c" {
			inner = plainWords(strings.TrimPrefix(l.Args[1], "exec "))
		}
	case "env":
		inner = l.insideEnv()
	default:
		inner = l.insideGuard()
	}
	// Some clients accept a whole command line in the command field.
	if first, _, isLine := strings.Cut(l.Command, " "); isLine && len(l.Args) == 0 && !strings.ContainsAny(first, `/\`) {
		inner = plainWords(l.Command)
	}
	if len(inner) == 0 {
		return false
	}
	l.Command, l.Args = inner[0], inner[1:]
	return true
}

// HasMangledSwitch reports whether a command is cmd with the argument "C:/", which is how Git Bash rewrites "/c".
func HasMangledSwitch(command string, args []string) bool {
	return programName(command) == "cmd" && len(args) > 1 && isMangledSwitch(args[0])
}

func isMangledSwitch(arg string) bool {
	return strings.EqualFold(arg, "C:/") || strings.EqualFold(arg, `C:\`)
}

// insideCmd returns the command after cmd.exe's /c, or nil if it uses shell syntax.
func (l *Launch) insideCmd() []string {
	index := slices.IndexFunc(l.Args, func(arg string) bool {
		return strings.EqualFold(arg, "/c") || strings.EqualFold(arg, "//c") || isMangledSwitch(arg)
	})
	if index < 0 {
		return nil
	}
	l.Args[index] = "/c"
	inner := l.Args[index+1:]
	if len(inner) == 1 || slices.ContainsFunc(inner, func(arg string) bool { return strings.ContainsAny(arg, "&|<>^") }) {
		return plainWords(strings.Join(inner, " "))
	}
	return inner
}

// insideEnv returns the command that env starts, and adds its assignments to Env. It returns nil if env has an option.
func (l *Launch) insideEnv() []string {
	index := slices.IndexFunc(l.Args, func(arg string) bool { return isOption(arg) || !strings.Contains(arg, "=") })
	if index < 0 || isOption(l.Args[index]) {
		return nil
	}
	for _, assignment := range l.Args[:index] {
		name, value, _ := strings.Cut(assignment, "=")
		l.Env[name] = value
	}
	return l.Args[index:]
}

// insideGuard returns the command that "guard run ... --" wraps. The guard is either mcpm's or that of getmcpm, an
// unrelated tool which may be started through Node and passes --inner.
func (l *Launch) insideGuard() []string {
	guard, end := slices.Index(l.Args, "guard"), slices.Index(l.Args, "--")
	if guard < 0 || end < guard+2 || l.Args[guard+1] != "run" || l.Program() != "mcpm" && l.Args[guard+2] != "--inner" {
		return nil
	}
	l.Guarded = true
	return l.Args[end+1:]
}

// shellBuiltins lists commands that exist only inside a shell.
var shellBuiltins = []string{"cd", "source", ".", "eval", "export", "set", "command", "call", "start"}

// plainWords splits a command line into words. It returns nil if the line uses any shell syntax.
func plainWords(line string) []string {
	words := strings.Fields(line)
	if len(words) == 0 || strings.ContainsAny(line, "|&;<>(){}$`\\\"'*?[#~%^\n") ||
		strings.Contains(words[0], "=") || slices.Contains(shellBuiltins, words[0]) {
		return nil
	}
	return words
}
