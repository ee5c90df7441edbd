package gate

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/gate/sqlcheck"
	"mcpm/spec/lazy"
)

// programName normalises a program's name, so that /bin/rm, RM and rm.exe are all "rm", and rimraf@5 is "rimraf".
func programName(word string) string {
	name, _, _ := strings.Cut(word[strings.LastIndexAny(word, `/\`)+1:], "@")
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".exe"), ".cmd")
}

// scanCommand scans one program and its arguments. input is its standard input, and the result is its predicted output.
func (s *scan) scanCommand(words []string, input string) string {
	size := len(words) + len(input)
	for _, word := range words {
		size += len(word)
	}
	if len(words) == 0 || !s.spend(size) {
		return ""
	}
	// The program's name is text from the network, as in $(curl URL).
	if words[0] == downloadedText {
		s.report(downloadToShell)
	}
	program, args := programName(words[0]), words[1:]
	s.scanSubcommand(program, args)
	if output, wraps := s.unwrap(program, args, input); wraps {
		return output
	}
	s.scanProgram(program, args, input)
	s.scanFileArgs(program, args)
	return outputOf(program, args, input)
}

// scanProgram applies the checks that are specific to one program.
func (s *scan) scanProgram(program string, args []string, input string) {
	switch program {
	case "git":
		s.scanGit(args)
	case "gh":
		s.reportIf(len(args) > 2 && args[0] == "repo" && args[1] == "sync" && slices.Contains(args, "--force"), hardReset)
	case "mongo", "mongosh":
		s.reportIf(dropsCollection().MatchString(strings.Join(args, " ")+input), sqlDrop)
	case "curl":
		s.reportIf(deletesRemotely(args), resourceDelete)
	case "visudo":
		s.report(sudoersAccess)
	case "gpg", "gpg2":
		if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--export-secret") }) {
			s.report(keyAccess)
		}
	case "dropdb":
		s.report(sqlDrop)
	case "mysqladmin", "mariadb-admin":
		s.reportIf(slices.Contains(args, "drop"), sqlDrop)
	case "wrangler", "turso", "psql", "pgcli", "mysql", "mariadb", "mycli", "sqlite", "sqlite3", "duckdb", "sqlcmd",
		"clickhouse", "clickhouse-client", "cockroach", "cqlsh", "snowsql", "bq":
		s.scanDatabaseClient(args, input)
	default:
		s.scanFileCommand(program, args)
		s.scanDiskCommand(program, args)
		s.scanWindowsCommand(program, args)
	}
}

// deletesRemotely reports whether curl sends DELETE to a real service. It ignores plain HTTP and localhost, which
// usually mean a service under development.
func deletesRemotely(args []string) bool {
	opts, _ := optionSpec{letters: "XHdouAeF", names: "request header data"}.parse(args)
	isDelete := func(method string) bool { return strings.EqualFold(method, "DELETE") }
	return slices.ContainsFunc(opts.values("X", "request"), isDelete) &&
		slices.ContainsFunc(args, func(arg string) bool {
			host, secure := strings.CutPrefix(arg, "https://")
			return secure && !strings.HasPrefix(host, "localhost") && !strings.HasPrefix(host, "127.")
		})
}

// dropsCollection matches the MongoDB shell calls that drop a database, or drop or empty a collection.
var dropsCollection = lazy.Regexp(`\.(?:dropDatabase\(|drop\(\)|(?:deleteMany|remove)\(\s*\{\s*\}\s*\))`)

// outputOf predicts what a program prints, so that text which is piped or substituted into another command can be
// scanned.
func outputOf(program string, args []string, input string) string {
	switch program {
	case "curl", "wget", "fetch", "http", "https", "xh", "iwr", "irm", "invoke-webrequest", "invoke-restmethod":
		return downloadedText
	case "echo", "printf":
		for len(args) > 0 && isOneOf(args[0], "-n", "-e", "-ne", "-en", "--", "%s", `%s\n`) {
			args = args[1:]
		}
		return decodeEscapes(strings.Join(args, " ")) + "\n"
	case "git":
		if slices.Contains(args, "ls-files") {
			return "*"
		}
	case "mktemp":
		return "/tmp/made-by-mktemp"
	case "which":
		return strings.Join(args, "\n")
	case "cat", "tee":
		return input + keepDownloadMark(strings.Join(args, ""))
	}
	return keepDownloadMark(input)
}

// scanDatabaseClient scans the standard input and every argument of a database client as SQL.
func (s *scan) scanDatabaseClient(args []string, input string) {
	s.scanSQL(input)
	for _, arg := range args {
		if _, value, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(arg, "--") {
			arg = value
		} else if len(arg) > 2 && arg[0] == '-' {
			// The option that takes a statement comes last in a group of short options, as in -Atc"...".
			arg = arg[max(1, strings.IndexAny(arg[:min(len(arg), 5)], "ceQ"))+1:]
		}
		s.scanSQL(arg)
	}
}

func (s *scan) scanSQL(text string) {
	if len(text) > maxSQL {
		s.report(commandUnread)
	} else if s.spend(len(text)) {
		s.reportIf(sqlcheck.Destroys(text), sqlDrop)
	}
}
