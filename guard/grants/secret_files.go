package grants

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/lazy"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

var (
	// argumentPart matches a word or a quoted text inside an argument, such as an option's value or a shell's command.
	argumentPart = lazy.Regexp(`"[^"]*"|'[^']*'|[^\s"'=<>|&;(),]+`)
	// fileReaders are programs whose last argument is the file that they read.
	fileReaders = strings.Fields("awk cat cut grep head jq sed tail yq")
)

// SecretFiles returns the files other than programs that the commands of brokered secrets name, as "cat .token" does.
// Every sandbox hides them: that of any server, of a trial run, and of another stack, which may work in this project.
func (s Site) SecretFiles() (paths []string) {
	others, _ := s.Home.Records(s.Record.Root) // A damaged record is reported in its own checkout.
	for _, record := range append(others, s.Record) {
		for _, secret := range record.Secrets {
			if secret.IsBrokered() {
				paths = append(paths, s.whereApplied(record).dataFiles(secret.Command)...)
			}
		}
	}
	for _, path := range paths {
		paths = append(paths, followLinks(path))
	}
	// A command may name the system's authorities, without which no server could use HTTPS.
	return slices.DeleteFunc(sortedSet(paths), func(path string) bool {
		return slices.ContainsFunc(systemBundles, func(bundle string) bool { return disk.SameFile(bundle, path) })
	})
}

// BrokeredCommands returns the words of the commands that decide which of a stack's files are in [Site.SecretFiles].
func BrokeredCommands(record state.Record) (words []string) {
	for _, name := range sorted.Keys(record.Secrets) {
		if secret := record.Secrets[name]; secret.IsBrokered() {
			for _, word := range secret.Command {
				words = append(words, string(word))
			}
		}
	}
	return words
}

// whereApplied returns the site in which the commands of a record's secrets run, even for a worktree.
func (s Site) whereApplied(record state.Record) Site {
	return Site{Machine: s.Machine, Root: cmp.Or(record.Root, s.Root)}
}

// dataFiles returns the files other than programs that a secret's command names.
func (s Site) dataFiles(command []stack.Text) []string {
	files := slices.DeleteFunc(s.namedFiles(command), isProgram)
	// The user may create the file while another server is running. In any other command, a name without a file is more
	// likely that of an entry in a password manager.
	if len(command) > 1 && slices.Contains(fileReaders, filepath.Base(string(command[0]))) {
		path := s.commandPath(s.commandWord(command[len(command)-1]))
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			files = append(files, path)
		}
	}
	return files
}

// namedFiles returns the existing files that a secret's command names, in whole arguments or in parts of them.
func (s Site) namedFiles(command []stack.Text) (files []string) {
	for _, text := range command {
		for _, name := range nameCandidates(s.commandWord(text)) {
			if path := s.commandPath(name); isRegular(path) {
				files = append(files, path)
			}
		}
	}
	return sortedSet(files)
}

// nameCandidates returns a text and its parts. A quoted part may be one name, or have parts of its own.
func nameCandidates(text string) []string {
	names := []string{text}
	for _, part := range argumentPart().FindAllString(text, -1) {
		if part[0] == '"' || part[0] == '\'' {
			names = append(names, nameCandidates(part[1:len(part)-1])...)
		} else {
			names = append(names, part)
		}
	}
	return names
}

// commandWord fills in the references in a word of a secret's command. A record for the lock still has path.home.
func (s Site) commandWord(text stack.Text) string {
	return s.expand(text.Bind(stack.RefHome, s.Machine.Home))
}

// commandPath returns the absolute path that a name in a secret's command stands for.
func (s Site) commandPath(name string) string {
	return s.absolute(stack.Literal(s.expandShellHome(name)))
}

// isProgram reports whether a file is a script or an executable. Its mode alone does not tell, since on some file
// systems every file is executable.
func isProgram(path string) bool {
	const headSize = 256
	if slices.Contains(scriptExtensions, filepath.Ext(path)) {
		return true
	}
	if info, err := os.Stat(path); err != nil || info.Mode()&0o111 == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headSize)) // A file that cannot be read is hidden as data.
	return bytes.HasPrefix(head, []byte("#!")) || bytes.IndexByte(head, 0) >= 0
}

// HideValue hides the files that a secret's command names and that contain its value, even if they are programs. It
// fails if one of them is granted by name, since such a grant overrides the hiding.
func (s Site) HideValue(sandbox *confine.Sandbox, secret state.Secret, value string) error {
	for _, path := range s.whereApplied(s.Record).namedFiles(secret.Command) {
		if info, err := os.Stat(path); err != nil || info.Size() > secrets.MaxSize {
			continue
		}
		if data, _ := os.ReadFile(path); !bytes.Contains(data, []byte(value)) {
			continue
		}
		if slices.Contains(slices.Concat(sandbox.Read, sandbox.Write), followLinks(path)) {
			return remedy.With(fmt.Errorf("its confine block grants %s, which holds the value", path),
				"Remove that grant, or the secret's hosts, and apply")
		}
		sandbox.Hidden = slices.Concat(sandbox.Hidden, []string{path})
	}
	return nil
}
