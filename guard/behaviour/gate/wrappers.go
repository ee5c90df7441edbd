package gate

import (
	"cmp"
	"slices"
	"strings"
)

// wrapper is a program that runs the command that follows its own options and so many operands.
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
	case "sshpass":
		w = wrapper{letters: "dfpP"}
	case "parallel":
		w = wrapper{letters: "aIjnNP", names: "jobs"}
	case "npx", "bunx", "pnpx", "uvx":
		w = wrapper{letters: "cp", names: "call package from with"}
	case "nohup", "command", "builtin", "setsid", "busybox", "caffeinate", "unbuffer", "wsl", "shx":
	default:
		return w, false
	}
	return w, true
}

// unwrap reads what a program runs, if it is one that runs others.
func (s *scan) unwrap(program string, args []string, input string) (output string, wraps bool) {
	s.depth++
	defer func() { s.depth-- }()
	if w, ok := wrapperNamed(program); ok {
		return s.wrapped(program, w, args, input), true
	}
	switch program {
	case "eval", "iex", "invoke-expression":
		return s.joinedScript(args, input), true
	case "watch":
		_, args = grammar{letters: "n", names: "interval", inOrder: true}.parse(args)
		return s.joinedScript(args, ""), true
	case "trap":
		return s.joinedScript(args[:min(1, len(args))], ""), true
	case "ssh":
		return s.ssh(args, input), true
	case "su", "runuser":
		given, operands := grammar{letters: "csgGu", names: "command shell group user"}.parse(args)
		s.command(operands, input)
		return s.joinedScript(given.values("c", "command"), input), true
	case "docker", "podman", "nerdctl", "docker-compose", "kubectl", "oc":
		return s.container(args, input), true
	case "find":
		return s.find(args), true
	case "uv", "poetry", "pipenv", "bundle", "npm", "pnpm", "yarn", "mise", "conda", "mamba", "micromamba", "pixi",
		"direnv":
		return s.inEnvironment(program, args, input)
	case "script", "nix-shell":
		given, _ := grammar{letters: "c", names: "command run"}.parse(args)
		return s.joinedScript(given.values("c", "command", "run"), ""), true
	case "nix":
		if at := slices.IndexFunc(args, func(arg string) bool { return isOneOf(arg, "-c", "--command") }); at >= 0 {
			return s.command(args[at+1:], input), true
		}
	case "tmux":
		_, words := grammar{letters: "cLnSst"}.parse(args)
		if len(words) > 1 &&
			isOneOf(words[0], "send", "send-keys", "new", "new-session", "neww", "new-window", "splitw", "split-window") {
			return s.joinedScript(words[1:], ""), true
		}
	}
	return s.interpret(program, args, input)
}

func (s *scan) inEnvironment(program string, args []string, input string) (output string, wraps bool) {
	switch {
	case len(args) == 0:
	case isOneOf(args[0], "run", "exec", "dlx"):
		return s.wrapped(program, environmentRunner(program), args[1:], input), true
	case isOneOf(program, "pnpm", "yarn") && isOneOf(args[0], "rimraf", "prisma", "wrangler", "cdk", "lerna", "changeset",
		"semantic-release", "release-it"):
		// These run a package's program by its name alone.
		return s.command(args, input), true
	}
	return "", false
}

// environmentRunner is what follows run or exec, in a program that manages environments.
func environmentRunner(program string) wrapper {
	runner := wrapper{
		letters: "enp", names: "with project directory python package extra group env-file name prefix environment",
	}
	if program == "direnv" {
		runner.operands = 1
	}
	return runner
}

// joinedScript reads words that a shell is given as one script; without any, it reads its input.
func (s *scan) joinedScript(words []string, input string) string {
	s.depth--
	defer func() { s.depth++ }()
	if len(words) == 0 {
		return s.script(input, "")
	}
	return s.script(strings.Join(words, " "), input)
}

func (s *scan) wrapped(program string, w wrapper, args []string, input string) string {
	given, words := grammar{letters: w.letters, names: w.names, inOrder: true}.parse(args)
	words = pastAssignments(words[min(w.operands, len(words)):])
	switch {
	case program == "command" && given.has("vV"):
		return strings.Join(words, "\n")
	case program == "env" && given.has("S", "split-string"):
		return s.joinedScript(splitString(given, args), input)
	case program == "sudo" && given.has("e", "edit"):
		s.files("sudoedit", words)
	case program == "sudo" && given.has("si", "shell", "login") && len(words) == 0:
		return s.joinedScript(nil, input)
	case program == "npx" && given.has("c", "call"):
		return s.joinedScript(given.values("c", "call"), input)
	case program == "flock" && len(words) > 1 && words[0] == "-c":
		return s.joinedScript(words[1:], input)
	case program == "xargs" && len(words) > 0:
		return s.xargs(given, words, input)
	}
	return s.command(words, input)
}

func (s *scan) xargs(given options, words []string, input string) string {
	items := strings.Fields(cmp.Or(input, unknown))
	if placeholders := given.values("I"); len(placeholders) > 0 && slices.Contains(words, placeholders[0]) {
		return s.command(s.filledIn(words, placeholders[0], items), "")
	}
	return s.command(slices.Concat(words, items), "")
}

func pastAssignments(words []string) []string {
	for len(words) > 0 && (strings.Contains(words[0], "=") || words[0] == "-") {
		words = words[1:]
	}
	return words
}

// splitString returns what env -S is given, and what follows it.
func splitString(given options, args []string) []string {
	first := given.values("S", "split-string")[0]
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasSuffix(arg, first) })
	return append([]string{first}, args[at+1:]...)
}

func (s *scan) ssh(args []string, input string) string {
	own := grammar{letters: "BbcDEeFIiJLlmOoPpQRSWw", inOrder: true}
	_, args = own.parse(args)
	if len(args) == 0 {
		return ""
	}
	_, args = own.parse(args[1:])
	return s.joinedScript(args, input)
}

func (s *scan) container(args []string, input string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "exec" || arg == "run" })
	if at < 0 {
		return ""
	}
	if dashes := slices.Index(args, "--"); dashes > at {
		s.command(args[dashes+1:], input)
	}
	given, words := grammar{letters: "cehlmnpuvw", inOrder: true,
		names: "env env-file user workdir volume volumes-from mount name network net publish " +
			"entrypoint platform label memory cpus hostname add-host cap-add cap-drop device gpus restart pull " +
			"security-opt " +
			"tmpfs index namespace container"}.parse(args[at+1:])
	if len(words) == 0 {
		return ""
	}
	return s.command(append(given.values("", "entrypoint"), words[1:]...), input)
}

func isShell(program string) bool {
	return isOneOf(program, "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish", "csh", "tcsh", "$shell")
}

func (s *scan) interpret(program string, args []string, input string) (output string, wraps bool) {
	switch {
	case isShell(program), program == "source", program == ".":
		args = slices.Clone(args)
		for i, arg := range args {
			if strings.HasPrefix(arg, "+") { // Read as any other option, but +n is not "run nothing".
				args[i] = "-" + strings.ReplaceAll(arg[1:], "n", "e")
			}
		}
		given, operands := grammar{letters: "oO", names: "rcfile init-file", inOrder: true}.parse(args)
		switch {
		case given.has("n"):
		case given.has("c", "command") && len(operands) > 0:
			return s.joinedScript(operands[:1], input), true
		case given.has("s"), len(operands) == 0, isOneOf(operands[0], "-", "/dev/stdin"):
			return s.joinedScript(nil, input), true
		default:
			s.noteIf(operands[0] == downloaded, downloadToShell)
		}
	case isOneOf(program, "cmd", "powershell", "pwsh"):
		at := slices.IndexFunc(args, func(arg string) bool {
			return isOneOf(strings.ToLower(arg), "/c", "/k", "-c", "-command")
		})
		return s.joinedScript(args[at+1:], input), true
	case isOneOf(strings.TrimRight(program, "0123456789."), "python", "perl", "ruby", "node", "php"):
		given, operands := grammar{letters: "cemr", names: "eval", inOrder: true}.parse(args)
		source := slices.Concat(given.values("cemr", "eval"), operands, []string{"-"})[0]
		// A module or a script may be one of the programs whose subcommands are known.
		if at := slices.Index(args, source); at >= 0 {
			s.subcommand(programName(source), args[at+1:])
		}
		s.noteIf(source == downloaded || source == "-" && taint(input) != "" && !given.has("V", "version"), downloadToShell)
	}
	return "", false
}
