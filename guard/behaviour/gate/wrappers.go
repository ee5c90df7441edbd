package gate

import (
	"cmp"
	"slices"
	"strings"
)

// wrapper describes a program, such as sudo, that runs another command. The command starts after the wrapper's options
// and after as many further arguments as operands says. letters and names list the short and the long options that take
// a value, as in [optionSpec].
type wrapper struct {
	letters, names string
	operands       int
}

func wrapperNamed(program string) (w wrapper, ok bool) {
	switch program {
	case "sudo", "doas", "pkexec":
		w = wrapper{letters: "ughpCDRTUrt", names: "user group host prompt chdir chroot role type close-from"}
	case "env":
		w = wrapper{letters: "uCSP", names: "unset chdir split-string"}
	case "xargs":
		w = wrapper{letters: "adEIJLnPs", names: "arg-file delimiter max-args max-procs max-chars"}
	case "timeout", "gtimeout":
		w = wrapper{letters: "ks", names: "kill-after signal", operands: 1}
	case "time", "nice", "ionice", "stdbuf", "exec", "strace":
		w = wrapper{letters: "acefino", names: "format output adjustment class classdata input error"}
	case "chroot", "flock", "taskset", "chrt":
		w = wrapper{letters: "wE", names: "timeout userspec", operands: 1}
	case "wsl":
		w = wrapper{letters: "du", names: "distribution user cd"}
	case "sshpass":
		w = wrapper{letters: "dfpP"}
	case "parallel":
		w = wrapper{letters: "aIjnNP", names: "jobs"}
	case "npx", "bunx", "pnpx", "uvx":
		w = wrapper{letters: "cp", names: "call package from with"}
	case "nohup", "command", "builtin", "setsid", "busybox", "caffeinate", "unbuffer", "shx", "call":
	default:
		return w, false
	}
	return w, true
}

// unwrap scans the command that a wrapper such as sudo, ssh or sh -c runs. input and output are the text on its
// standard input and output, as far as that is known. wraps is false if the program is not a wrapper.
func (s *scan) unwrap(program string, args []string, input string) (output string, wraps bool) {
	s.wrapperDepth++
	defer func() { s.wrapperDepth-- }()
	if w, ok := wrapperNamed(program); ok {
		return s.scanWrapped(program, w, args, input), true
	}
	switch program {
	case "eval", "iex", "invoke-expression":
		return s.scanShellArgs(args, input), true
	case "watch":
		_, args = optionSpec{letters: "n", names: "interval", stopsAtOperand: true}.parse(args)
		return s.scanShellArgs(args, ""), true
	case "trap":
		return s.scanShellArgs(args[:min(1, len(args))], ""), true
	case "ssh":
		return s.scanSSH(args, input), true
	case "su", "runuser":
		opts, operands := optionSpec{letters: "csgGu", names: "command shell group user"}.parse(args)
		s.scanCommand(operands, input)
		return s.scanShellArgs(opts.values("c", "command"), input), true
	case "docker", "podman", "nerdctl", "docker-compose", "kubectl", "oc":
		return s.scanContainer(args, input), true
	case "find":
		return s.scanFind(args), true
	case "uv", "poetry", "pipenv", "bundle", "npm", "pnpm", "yarn", "mise", "conda", "mamba", "micromamba", "pixi",
		"direnv":
		return s.scanEnvironmentRunner(program, args, input)
	case "script", "nix-shell":
		opts, _ := optionSpec{letters: "c", names: "command run"}.parse(args)
		return s.scanShellArgs(opts.values("c", "command", "run"), ""), true
	case "nix":
		if option := slices.IndexFunc(args, func(arg string) bool { return isOneOf(arg, "-c", "--command") }); option >= 0 {
			return s.scanCommand(args[option+1:], input), true
		}
	case "tmux":
		_, words := optionSpec{letters: "cLnSst"}.parse(args)
		if len(words) > 1 &&
			isOneOf(words[0], "send", "send-keys", "new", "new-session", "neww", "new-window", "splitw", "split-window") {
			return s.scanShellArgs(words[1:], ""), true
		}
	}
	return s.scanInterpreter(program, args, input)
}

// scanEnvironmentRunner scans the command in an invocation such as "uv run ..." or "npm exec ...".
func (s *scan) scanEnvironmentRunner(program string, args []string, input string) (output string, wraps bool) {
	switch {
	case len(args) == 0:
	case isOneOf(args[0], "run", "exec", "dlx"):
		return s.scanWrapped(program, environmentRunner(program), args[1:], input), true
	case isOneOf(program, "pnpm", "yarn") && isOneOf(args[0], "rimraf", "prisma", "wrangler", "cdk", "lerna", "changeset",
		"semantic-release", "release-it"):
		// These package managers run a package's program when given just its name.
		return s.scanCommand(args, input), true
	}
	return "", false
}

// environmentRunner describes the arguments after "run" or "exec" in a package or environment manager.
func environmentRunner(program string) wrapper {
	runner := wrapper{
		letters: "enp", names: "with project directory python package extra group env-file name prefix environment",
	}
	if program == "direnv" {
		runner.operands = 1
	}
	return runner
}

// scanShellArgs joins words and scans them as one script. With no words, the shell runs its input instead.
func (s *scan) scanShellArgs(words []string, input string) string {
	s.wrapperDepth-- // Both unwrap and scanScript count this level.
	defer func() { s.wrapperDepth++ }()
	if len(words) == 0 {
		return s.scanScript(input, "")
	}
	return s.scanScript(strings.Join(words, " "), input)
}

// scanWrapped skips a wrapper's own arguments and scans the command after them. Some options make a wrapper run a shell
// script instead, or nothing.
func (s *scan) scanWrapped(program string, w wrapper, args []string, input string) string {
	opts, words := optionSpec{letters: w.letters, names: w.names, stopsAtOperand: true}.parse(args)
	words = skipAssignments(words[min(w.operands, len(words)):])
	switch {
	case program == "command" && opts.has("vV"):
		return strings.Join(words, "\n")
	case program == "env" && opts.has("S", "split-string"):
		return s.scanShellArgs(envSplitString(opts, args), input)
	case program == "sudo" && opts.has("e", "edit"):
		s.scanFileArgs("sudoedit", words)
	case program == "sudo" && opts.has("si", "shell", "login") && len(words) == 0:
		return s.scanShellArgs(nil, input)
	case program == "npx" && opts.has("c", "call"):
		return s.scanShellArgs(opts.values("c", "call"), input)
	case program == "flock" && len(words) > 1 && words[0] == "-c":
		return s.scanShellArgs(words[1:], input)
	case program == "xargs" && len(words) > 0:
		return s.scanXargs(opts, words, input)
	}
	return s.scanCommand(words, input)
}

// scanXargs scans the command that xargs builds from words and the items on its standard input.
func (s *scan) scanXargs(opts options, words []string, input string) string {
	items := strings.Fields(cmp.Or(input, unknownText))
	if placeholders := opts.values("I"); len(placeholders) > 0 && slices.Contains(words, placeholders[0]) {
		return s.scanCommand(s.replacePlaceholder(words, placeholders[0], items), "")
	}
	return s.scanCommand(slices.Concat(words, items), "")
}

// skipAssignments drops the NAME=VALUE words, and env's lone dash, that come before a command.
func skipAssignments(words []string) []string {
	for len(words) > 0 && (strings.Contains(words[0], "=") || words[0] == "-") {
		words = words[1:]
	}
	return words
}

// envSplitString returns the value of env's -S option, followed by the remaining arguments.
func envSplitString(opts options, args []string) []string {
	first := opts.values("S", "split-string")[0]
	valueIndex := slices.IndexFunc(args, func(arg string) bool { return strings.HasSuffix(arg, first) })
	return append([]string{first}, args[valueIndex+1:]...)
}

// scanSSH scans the remote command. ssh accepts options both before and after the host.
func (s *scan) scanSSH(args []string, input string) string {
	sshOptions := optionSpec{letters: "BbcDEeFIiJLlmOoPpQRSWw", stopsAtOperand: true}
	_, args = sshOptions.parse(args)
	if len(args) == 0 {
		return ""
	}
	_, args = sshOptions.parse(args[1:])
	return s.scanShellArgs(args, input)
}

// scanContainer scans the command that "exec" or "run" starts in a container.
func (s *scan) scanContainer(args []string, input string) string {
	subcommand := slices.IndexFunc(args, func(arg string) bool { return arg == "exec" || arg == "run" })
	if subcommand < 0 {
		return ""
	}
	if dashes := slices.Index(args, "--"); dashes > subcommand {
		s.scanCommand(args[dashes+1:], input)
	}
	opts, words := optionSpec{letters: "cehlmnpuvw", stopsAtOperand: true,
		names: "env env-file user workdir volume volumes-from mount name network net publish " +
			"entrypoint platform label memory cpus hostname add-host cap-add cap-drop device gpus restart pull " +
			"security-opt tmpfs index namespace container"}.parse(args[subcommand+1:])
	if len(words) == 0 {
		return ""
	}
	return s.scanCommand(append(opts.values("", "entrypoint"), words[1:]...), input)
}

func isShell(program string) bool {
	return isOneOf(program, "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish", "csh", "tcsh", "$shell")
}

// scanInterpreter scans the script that a shell is given. For an interpreter such as python, it checks only whether a
// download or a known subcommand is run.
func (s *scan) scanInterpreter(program string, args []string, input string) (output string, wraps bool) {
	switch {
	case isShell(program), program == "source", program == ".":
		args = slices.Clone(args)
		for i, arg := range args {
			if strings.HasPrefix(arg, "+") { // Treat +x like -x, except that +n does not mean "run nothing".
				args[i] = "-" + strings.ReplaceAll(arg[1:], "n", "e")
			}
		}
		opts, operands := optionSpec{letters: "oO", names: "rcfile init-file", stopsAtOperand: true}.parse(args)
		switch {
		case opts.has("n"): // The shell only checks the syntax.
		case opts.has("c", "command") && len(operands) > 0:
			return s.scanShellArgs(operands[:1], input), true
		case opts.has("s"), len(operands) == 0, isOneOf(operands[0], "-", "/dev/stdin"):
			return s.scanShellArgs(nil, input), true
		default:
			s.reportIf(operands[0] == downloadedText, downloadToShell)
		}
	case isOneOf(program, "cmd", "powershell", "pwsh"):
		return s.scanWindowsShell(args, input), true
	case isOneOf(strings.TrimRight(program, "0123456789."), "python", "perl", "ruby", "node", "php"):
		opts, operands := optionSpec{letters: "cemr", names: "eval", stopsAtOperand: true}.parse(args)
		// source is the inline code, module or script that is run, or "-" for the standard input.
		source := slices.Concat(opts.values("cemr", "eval"), operands, []string{"-"})[0]
		// The module or script may be a program whose subcommands are known.
		if index := slices.Index(args, source); index >= 0 {
			s.scanSubcommand(programName(source), args[index+1:])
		}
		s.reportIf(source == downloadedText || source == "-" && keepDownloadMark(input) != "" && !opts.has("V", "version"),
			downloadToShell)
	}
	return "", false
}
