package grants

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mcpm/guard/confine"
	"mcpm/guard/remote/web"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// launchDirFormat starts the name of a folder with the id of the process that uses it.
const launchDirFormat = "launch-%d-"

// TrustBroker makes the programs in a sandbox trust the certificate of its broker, which is the proxy that puts secrets
// into their requests. It sets variables such as SSL_CERT_FILE in declared, the server's own environment. The
// authorities that those variables name already stay trusted. The caller must delete the returned folder after the run.
func (s Site) TrustBroker(
	sandbox *confine.Sandbox, route state.Network, declared map[string]string,
) (dir string, err error) {
	network := web.Network{Authorities: slices.Clone(route.Authorities)}
	for _, name := range append([]string{nodeVariable}, bundleVariables...) {
		if path := declared[name]; path != "" {
			if !filepath.IsAbs(path) {
				path = filepath.Join(s.Root, path)
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				network.Authorities = append(network.Authorities, path)
			}
		}
	}
	extra, err := network.AuthoritiesPEM()
	if err == nil {
		dir, err = s.newLaunchDir()
	}
	if err != nil {
		return "", err
	}
	env, err := trust(sandbox, append(sandbox.Broker.AuthorityPEM(), extra...), func(bundle []byte) (string, error) {
		path := filepath.Join(dir, bundleName(bundle))
		return path, os.WriteFile(path, bundle, disk.Private.File)
	})
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		declared[name] = value
	}
	return dir, err
}

// newLaunchDir creates a folder whose path has no symlinks, and deletes those that a killed mcpm has left behind.
func (s Site) newLaunchDir() (string, error) {
	parent := s.Home.AuthoritiesDir()
	if err := os.MkdirAll(parent, disk.Private.Dir); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(parent) // What is missed now is deleted at a later start.
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), launchDirFormat, &pid); err == nil && hasExited(pid) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	dir, err := os.MkdirTemp(parent, fmt.Sprintf(launchDirFormat, os.Getpid()))
	if err != nil {
		return "", err
	}
	return disk.Resolve(dir)
}

func hasExited(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// commandFiles returns the files that a secret's command names. They may be in the project, where a server could read
// them.
func (s Site) commandFiles(secret state.Secret) map[string]os.FileInfo {
	s.Root = cmp.Or(s.Record.Root, s.Root) // The command runs in the checkout that applied it, also for a worktree.
	files := map[string]os.FileInfo{}
	for _, word := range secret.Command {
		path := s.absolute(word)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files[path] = info
		}
	}
	return files
}

// brokeredSources returns the files other than programs that the commands of brokered secrets name, as "cat .token"
// does. Every sandbox hides these files, even that of another server or of a trial run, which fetches no value.
func (s Site) brokeredSources() (paths []string) {
	for _, secret := range s.Record.Secrets {
		if !secret.IsBrokered() {
			continue
		}
		for path, info := range s.commandFiles(secret) {
			if info.Mode()&0o111 == 0 && !slices.Contains(scriptExtensions, filepath.Ext(path)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// HideValue hides the files that a secret's command names and that contain its value, even if they are programs. It
// fails if one of them is granted by name, since such a grant overrides the hiding.
func (s Site) HideValue(sandbox *confine.Sandbox, secret state.Secret, value string) error {
	for path, info := range s.commandFiles(secret) {
		if info.Size() > secrets.MaxSize {
			continue
		}
		if data, _ := os.ReadFile(path); !bytes.Contains(data, []byte(value)) {
			continue
		}
		if target, _ := disk.Resolve(path); slices.Contains(slices.Concat(sandbox.Read, sandbox.Write), target) {
			return remedy.With(fmt.Errorf("its confine block grants %s, which holds the value", path),
				"Remove that grant, or the secret's hosts, and apply")
		}
		sandbox.Hidden = slices.Concat(sandbox.Hidden, []string{path})
	}
	return nil
}
