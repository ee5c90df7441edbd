package shell

import (
	"path"
	"slices"
	"strings"

	"mcpm/spec/lazy"
)

// command reads one simple command, and returns what reaches its standard output. in describes the data on its standard
// input, such as the files that this data comes from.
func (r *reader) command(words []string, in Input) Input {
	if len(words) == 0 {
		return in
	}
	program, args := strings.TrimSuffix(strings.ToLower(path.Base(words[0])), ".exe"), words[1:]
	switch program {
	case "sudo", "env", "time", "timeout", "nohup", "xargs", "command", "exec", "nice", "printenv":
		return r.wrapped(program, args, in)
	case "sh", "bash", "zsh", "dash", "eval":
		in.add(r.script(strings.Join(operands(args), " ")))
	case "cd":
		r.dir = r.resolve(append(operands(args), "~")[0])
	case "echo", "printf", "ls", "mkdir", "rm", "touch", "test", "[", "which", "chmod", "stat", "wc":
		// These show the content of no file, and use no network.
	case "cp", "mv", "ln", "tee", "scp", "rsync":
		r.copy(program, operands(args), in)
	case "curl", "wget", "http", "https", "xh", "invoke-webrequest", "invoke-restmethod", "iwr", "irm":
		r.fetch(args, in)
		return Input{}
	case "nc", "ncat", "netcat", "socat", "telnet", "ssh", "sftp", "ftp", "dig", "nslookup", "host", "ping":
		r.Requests = append(r.Requests, Request{Address: hostIn(args), Input: in})
	case "mail", "mailx", "sendmail", "mutt":
		in.add(r.read(optionValues(args, "-a", "-A", "--attach")...))
		r.Requests = append(r.Requests, Request{Protocol: Other, Address: strings.Join(words, " "), Input: in})
	case "git":
		return r.git(args, in)
	case "gh", "glab":
		return r.forge(program, args, in)
	default:
		return r.other(program, args, in)
	}
	return in
}

// wrapped reads the command that a program such as sudo runs, after its options, numbers and assignments.
func (r *reader) wrapped(program string, args []string, in Input) Input {
	start := slices.IndexFunc(args, func(arg string) bool {
		return arg != "" && !strings.ContainsAny(arg[:1], "-{0123456789") && !strings.Contains(arg, "=")
	})
	if program == "printenv" || program == "env" && start < 0 {
		r.ReadsSecrets = true
		return Input{HasSecrets: true}
	}
	if start < 0 {
		return in
	}
	return r.command(args[start:], in)
}

// other reads a program that has no method of its own.
func (r *reader) other(program string, args []string, in Input) Input {
	switch program {
	case "cat", "head", "tail", "base64", "xxd", "gzip":
		in.add(r.read(operands(args)...))
		return in
	case "grep", "rg", "sed", "awk", "jq":
		// A URL among their arguments is only text.
		in.add(r.read(paths(args)...))
		return in
	case "tar", "zip":
		in.add(r.read(paths(args)...))
		if archive := slices.IndexFunc(args, archivePattern().MatchString); archive >= 0 {
			r.Copies = append(r.Copies, Copy{r.resolve(args[archive]), in})
		}
		return in
	case "psql", "mysql", "sqlite3", "mongosh", "redis-cli", "pg_dump", "mysqldump", "kubectl", "aws", "gcloud", "az":
		r.ReadsRecords, in.HasRecords = true, true
		if i := slices.IndexFunc(args, isBucket); i > 1 && slices.Contains([]string{"cp", "sync", "mv"}, args[i-2]) {
			r.Requests = append(r.Requests, Request{Address: args[i], Input: r.read(args[i-1])})
		}
		return in
	case "op", "pass", "vault", "security", "secret-tool", "set":
		if program != "set" || len(args) == 0 {
			r.ReadsSecrets, in.HasSecrets = true, true
		}
		return in
	}
	return r.unknown(args, in)
}

func isBucket(word string) bool {
	return strings.HasPrefix(word, "s3://") || strings.HasPrefix(word, "gs://")
}

var (
	urlPattern     = lazy.Regexp("(?i)\\b(?:https?|wss?|ftps?)://[^\\s\"'`<>]*")
	quotedPattern  = lazy.Regexp(`["']([~./][^\s"']*[A-Za-z][^\s"']*)["']`)
	archivePattern = lazy.Regexp(`\.(zip|tar|tgz|gz|xz|bz2|zst)$`)
)

// unknown reads a program that may be an interpreter with code in its arguments.
func (r *reader) unknown(args []string, in Input) Input {
	in.add(r.read(paths(args)...))
	line, sent := strings.Join(args, " "), in
	for _, quoted := range quotedPattern().FindAllStringSubmatch(line, -1) {
		sent.add(r.read(quoted[1]))
	}
	for _, address := range urlPattern().FindAllString(line, -1) {
		r.Requests = append(r.Requests, Request{Address: address, IsGuess: true, Input: sent})
	}
	return in
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" || arg[0] == '-' })
}

// paths returns the operands that look like the names of files.
func paths(args []string) []string {
	return slices.DeleteFunc(operands(args), func(arg string) bool {
		return !strings.ContainsAny(arg, `./~\`) || strings.ContainsAny(arg, "\n(){}|^$") || strings.Contains(arg, "://") ||
			strings.HasSuffix(arg, "/p") || strings.HasSuffix(arg, "/d") // These are commands for sed.
	})
}

// optionValues returns the values of the named options, whether they follow as a word or after "=".
func optionValues(args []string, names ...string) (values []string) {
	for i, arg := range args {
		if name, value, isJoined := strings.Cut(arg, "="); isJoined && slices.Contains(names, name) {
			values = append(values, value)
		} else if slices.Contains(names, arg) && i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}

// hostIn returns the first operand that looks like a host, or "".
func hostIn(args []string) string {
	for i, arg := range args {
		isValue := i > 0 && slices.Contains(valueOptions, args[i-1])
		if name, _, _ := strings.Cut(arg, "/"); !isValue && arg != "" && !strings.ContainsAny(arg[:1], "-.@~") &&
			!strings.ContainsAny(name, " =") && (strings.Contains(name, ".") || strings.HasPrefix(name, "localhost")) {
			return arg
		}
	}
	return ""
}

// valueOptions are the options of curl, wget and ssh whose value follows as the next word.
var valueOptions = strings.Fields(`-o --output -O -T --upload-file -d --data --data-binary --data-raw --json -F --form
	-H --header -i -u --user -A -e --referer -b -c`)

// copy reads a command such as cp, tee or scp, whose last operand is the target.
func (r *reader) copy(program string, files []string, in Input) {
	if len(files) == 0 {
		return
	}
	sources, target := files[:len(files)-1], files[len(files)-1]
	if program != "tee" {
		in.add(r.read(slices.DeleteFunc(slices.Clone(sources), isRemoteFile)...))
	}
	if host, _, _ := strings.Cut(target, ":"); isRemoteFile(target) {
		r.Requests = append(r.Requests, Request{Address: host, Input: in})
		return
	}
	r.Copies = append(r.Copies, Copy{r.resolve(target), in})
	for _, source := range sources {
		// The target may be a folder.
		r.Copies = append(r.Copies, Copy{r.resolve(path.Join(target, path.Base(source))), in})
	}
}

// isRemoteFile recognises HOST:PATH, but not a Windows drive letter such as C:.
func isRemoteFile(word string) bool {
	host, _, found := strings.Cut(word, ":")
	return found && len(host) > 1 && !strings.Contains(host, "/")
}

// attachedPattern matches an argument that attaches a file, such as "@FILE" or "name=<FILE".
var attachedPattern = lazy.Regexp(`^(?:-[dF]|--[a-z-]+=)?(?:[\w\[\]-]*=?@|[\w-]+=<)([^;\s]+)`)

// fetch reads a command such as curl.
func (r *reader) fetch(args []string, in Input) {
	in.add(r.read(optionValues(args, "-T", "--upload-file", "--post-file", "--body-file", "-InFile")...))
	var addresses []string
	for i, arg := range args {
		// In curl, -O and -i take no value.
		isValue := i > 0 && args[i-1] != "-O" && args[i-1] != "-i" && slices.Contains(valueOptions, args[i-1])
		// In "email=a@example.com", what follows "@" is no file.
		if file := attachedPattern().FindStringSubmatch(arg); file != nil && (i == 0 || args[i-1] != "--data-raw") {
			in.add(r.read(file[1]))
		} else if address := strings.TrimPrefix(arg, "--url="); !isValue && strings.Contains(address, "://") {
			addresses = append(addresses, address)
		} else if address := hostIn(args[i : i+1]); !isValue && address != "" {
			addresses = append(addresses, address)
		}
	}
	if addresses == nil {
		addresses = []string{""}
	}
	for _, address := range addresses {
		r.Requests = append(r.Requests, Request{Address: address, Input: in})
	}
}

func (r *reader) git(args []string, in Input) Input {
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		if args[0] == "-C" || args[0] == "-c" {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return in
	}
	switch rest := append(operands(args[1:]), ""); args[0] {
	case "push":
		r.Requests = append(r.Requests, Request{Protocol: Push, Address: rest[0], Input: in})
	case "clone", "fetch", "pull", "ls-remote":
		for _, address := range urlPattern().FindAllString(strings.Join(rest, " "), -1) {
			r.Requests = append(r.Requests, Request{Address: address, Input: in})
		}
	case "add":
		if slices.Contains(args, "-f") || slices.Contains(args, "--force") {
			r.Staged = append(r.Staged, r.read(rest...).Files...)
		}
	case "show", "diff", "log":
		in.add(r.read("."))
	}
	return in
}

var repositoryPattern = lazy.Regexp(`^(?:/?repos|https://[^/]+)/([\w.-]+/[\w.-]+)`)

// forge reads a command of GitHub's or GitLab's own program.
func (r *reader) forge(program string, args []string, in Input) Input {
	words := append(operands(args), "", "") // The empty words stand in for missing ones.
	request := Request{Protocol: Forge, OnlyReads: words[0] == "search" || slices.Contains(
		[]string{"view", "list", "diff", "status", "checks", "checkout", "clone", "download", "watch"}, words[1])}
	fields := optionValues(args, "-f", "-F", "--field", "--raw-field", "--input", "--body-file", "--notes-file")
	switch words[0] {
	case "auth":
		printsToken := words[1] == "token"
		r.ReadsSecrets = r.ReadsSecrets || printsToken
		return Input{HasSecrets: printsToken}
	case "gist", "snippet":
		request.Protocol, request.Address = Other, program+" "+words[0]
		in.add(r.read(paths(args)...))
	case "api":
		request.OnlyReads = fields == nil
		if !request.OnlyReads && !strings.Contains(strings.Join(words, " "), "repos/") {
			request.Protocol, request.Address = Other, program+" api"
		}
	case "release":
		in.add(r.read(slices.DeleteFunc(paths(args), func(p string) bool { return p == words[2] })...))
	}
	for _, field := range optionValues(args, "-F", "--field", "--input", "--body-file", "--notes-file") {
		if _, file, isField := strings.Cut(field, "=@"); isField {
			in.add(r.read(file))
		} else if !strings.Contains(field, "=") {
			in.add(r.read(field))
		}
	}
	if request.Protocol == Forge {
		request.Address = repositoryIn(args)
	}
	request.Input = in
	r.Requests = append(r.Requests, request)
	return Input{}
}

// repositoryIn returns the repository that the arguments of gh or glab name, or "". It ignores the texts of messages.
func repositoryIn(args []string) string {
	if named := optionValues(args, "-R", "--repo"); named != nil {
		return named[len(named)-1]
	}
	texts := optionValues(args, "-b", "--body", "-t", "--title", "-m", "--message")
	for _, arg := range args {
		if found := repositoryPattern().FindStringSubmatch(arg); found != nil && !slices.Contains(texts, arg) {
			return found[1]
		}
	}
	return ""
}
