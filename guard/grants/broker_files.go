package grants

import (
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
	"mcpm/providers/state"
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
