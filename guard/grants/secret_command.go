package grants

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/providers/variables"
	"mcpm/spec/lazy"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

var (
	// interpreterName matches the programs that run the first file among their arguments, whatever its name.
	interpreterName = lazy.Regexp(`^(node|nodejs|npx|tsx|deno|bun|python|pypy|uv|uvx|ruby|perl|php|lua|java|go|make|` +
		`just|pwsh|osascript|(ba|da|z|k|fi)?sh)[\d.]*$`)
	// pathStart matches the first "/" of an absolute path in a longer text, such as a shell's command line.
	pathStart = lazy.Regexp(`(^|[\s"'=:,;(<])/`)
)

// userModuleFolders are the folders of a home in which interpreters look for modules without being told to.
var userModuleFolders = []string{".local/lib", "Library/Python", ".node_modules", "node_modules", ".gem"}

// CheckSecretCommand fails if a confined server could change code that the command of a brokered secret loads. That
// code would run outside the sandbox, and see the value.
func (s Site) CheckSecretCommand(secret state.Secret) error {
	writable := s.writableByAnyServer()
	if len(writable) == 0 || len(secret.Command) == 0 {
		return nil
	}
	s.Root = s.Record.Root
	var args []string
	for _, word := range secret.Command {
		args = append(args, s.expand(word))
	}
	args[0] = cmp.Or(secret.Program, args[0])
	return s.checkCode(s.withAbsoluteFiles(args), writable)
}

// IsolateCommand returns the command of a brokered secret, changed so that it finds no code that a confined server
// could have written. It gets those of the variables in environ that name nothing in a write grant, and runs in the
// file system's root unless the only grants are another stack's, outside this project. IsolateCommand also makes the
// check of [Site.CheckSecretCommand].
func (s Site) IsolateCommand(command secrets.Command, environ []string) (secrets.Command, error) {
	writable := s.writableByAnyServer()
	if len(writable) == 0 {
		return command, nil
	}
	s.Root = s.Record.Root
	folders := sorted.Keys(writable)
	command.Args, command.Env = s.withAbsoluteFiles(command.Args), withoutPathsIn(folders, environ)
	_, isProjectWritable := s.grantOver(s.Root, folders)
	if isProjectWritable || slices.Contains(slices.Collect(maps.Values(writable)), s.Record.Stack) {
		command.Dir = "/"
	}
	if name := command.Args[0]; !filepath.IsAbs(name) {
		program, found := variables.Program(command.Env, name)
		if !found {
			return secrets.Command{}, remedy.With(fmt.Errorf("its command %s is not on the PATH", name),
				"Install it outside the folders that servers may write, and apply")
		}
		command.Args[0] = program
	}
	return command, s.checkCode(command.Args, writable)
}

// withAbsoluteFiles gives each argument that names a file its absolute path. It leaves a plain word such as "token"
// alone, since a server could create a file of that name.
func (s Site) withAbsoluteFiles(args []string) []string {
	args = slices.Clone(args)
	for i, word := range args {
		if path := s.absolute(stack.Literal(word)); strings.ContainsAny(word, "./") && isRegular(path) {
			args[i] = path
		}
	}
	return args
}

func (s Site) checkCode(args []string, writable map[string]string) error {
	for _, folder := range s.codeFolders(args) {
		if grant, found := s.grantOver(folder, sorted.Keys(writable)); found {
			return remedy.With(
				fmt.Errorf("its command can load code from %s, and a server of the stack %q may write in %s",
					folder, writable[grant], grant),
				`Keep that code outside the project and the grant, or store the value with "mcpm secret set". `+
					"If the command only reads a file there, name that file in an argument of its own")
		}
	}
	return nil
}

// writableByAnyServer returns the targets of the write grants of every stack on the machine. It maps each target to
// the name of a stack that grants it.
func (s Site) writableByAnyServer() map[string]string {
	writable := map[string]string{}
	add := func(record state.Record, site Site) {
		for _, block := range record.Confines {
			for _, grant := range site.applicable(block.Write) {
				if confine.Level(block.Level) != confine.None {
					writable[filepath.Clean(site.expand(grant.Target))] = record.Stack
				}
			}
		}
	}
	project := s.Record.Root
	if s.Record.Personal {
		project = s.Project
	}
	others, _ := s.Home.Records(s.Record.Root) // A damaged record is reported in its own checkout.
	for _, record := range append(others, s.Record) {
		// A session may work in the stack's own checkout, even if this one is in a worktree or another project.
		if !record.Personal {
			add(record, Site{Root: record.Root, Project: record.Root})
		}
		// A client starts the servers in the user's own files in every project, including this one.
		if record.Personal || hasUserEntries(record) {
			add(record, Site{Root: record.Root, Project: project})
		}
	}
	add(s.Record, s)
	return writable
}

func hasUserEntries(record state.Record) bool {
	for _, file := range record.Files {
		if file.Scope == stack.ScopeUser {
			return true
		}
	}
	return false
}

// withoutPathsIn removes each entry of a list such as PATH, and each other variable, that names a path in one of the
// folders. HOME stays, since a password manager needs it.
func withoutPathsIn(folders, environ []string) []string {
	isInside := func(path string) bool { return Covers(folders, path) || Covers(folders, followLinks(path)) }
	kept := []string{} // A command with a nil environment would inherit all of mcpm's.
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		entries := slices.DeleteFunc(strings.Split(value, ":"), func(entry string) bool {
			return name != "HOME" && slices.ContainsFunc(pathsIn(entry), isInside)
		})
		if len(entries) > 0 {
			kept = append(kept, name+"="+strings.Join(entries, ":"))
		}
	}
	return kept
}

// pathsIn returns the absolute paths that a text may name. It cannot tell whether a space ends a path, so it returns
// both readings.
func pathsIn(text string) (paths []string) {
	for _, match := range pathStart().FindAllStringIndex(text, -1) {
		rest := text[match[1]-1:]
		for _, ends := range []string{`"'`, "\"' \t\n:,;)"} {
			paths = append(paths, rest[:strings.IndexAny(rest+ends, ends)])
		}
	}
	return paths
}

// codeFolders returns the places from which a command with absolute paths may load code. A file of data that is an
// argument of its own is not among them, because every sandbox protects such a file.
func (s Site) codeFolders(args []string) (folders []string) {
	s.Machine.Getenv = func(string) string { return "" } // The command's own PATH has no writable folder.
	// awaitsScript is true from an interpreter to the first file after it.
	runsScript, awaitsScript := false, false
	for i, word := range args {
		for _, path := range pathsIn(s.expandShellHome(word)) {
			info, err := os.Stat(path)
			isCode := i == 0 || awaitsScript || slices.Contains(scriptExtensions, filepath.Ext(path)) ||
				err == nil && info.Mode()&0o111 != 0
			switch {
			case err == nil && info.IsDir():
				folders = append(folders, path)
			case isCode:
				interpreter := s.interpreter(path)
				folders = slices.Concat(folders, s.programFolders(path), s.programFolders(interpreter))
				runsScript = runsScript || interpreter != ""
			case !strings.HasPrefix(word, path) || !isRegular(word):
				folders = append(folders, path)
			}
		}
		isInterpreter := interpreterName().MatchString(filepath.Base(word))
		runsScript, awaitsScript = runsScript || isInterpreter, isInterpreter || awaitsScript && !isRegular(word)
	}
	if runsScript {
		for _, folder := range userModuleFolders {
			folders = append(folders, filepath.Join(s.Machine.Home, folder))
		}
	}
	return folders
}

// expandShellHome fills in the home folder where a shell would.
func (s Site) expandShellHome(text string) string {
	home := s.Machine.Home + "/"
	return strings.NewReplacer("~/", home, "$HOME/", home, "${HOME}/", home).Replace(text)
}

// programFolders returns the folders of a program and of its target, and the libraries of their runtimes.
func (s Site) programFolders(program string) []string {
	if program == "" {
		return nil
	}
	folders := []string{filepath.Dir(program), filepath.Dir(followLinks(program))}
	for _, runtime := range s.installations(program, nil) {
		folders = append(folders, filepath.Join(runtime, "lib"))
	}
	return folders
}

// grantOver returns a write grant in which code from a folder may find its modules.
func (s Site) grantOver(folder string, writable []string) (grant string, found bool) {
	folder = followLinks(folder)
	// Code in the project may load modules from any part of it, such as node_modules.
	if project := s.NewProject(); project != "" && Covers([]string{s.absolute(project)}, folder) {
		folder = s.absolute(project)
	}
	// The folders below a home are not the modules of a script that lies in it.
	ownsSubfolders := !Covers([]string{folder}, s.realHome())
	for _, grant := range writable {
		if Covers([]string{grant}, folder) || ownsSubfolders && Covers([]string{folder}, grant) {
			return grant, true
		}
	}
	return "", false
}

// followLinks follows the symlinks in a path, or returns the path itself if they cannot be followed.
func followLinks(path string) string {
	if target, err := disk.Resolve(path); err == nil {
		return target
	}
	return path
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && filepath.IsAbs(path)
}
