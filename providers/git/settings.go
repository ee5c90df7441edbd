package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"mcpm/providers/process"
	"mcpm/spec/remedy"
)

// fixedSettings override the user's. Each is a key, a newline and a value, as "git config -z" prints it.
var fixedSettings = []string{
	"protocol.allow\nnever", "protocol.https.allow\nalways", "protocol.http.allow\nalways", "protocol.ssh.allow\nalways",
	// Local files are allowed for a mirror that the user's insteadOf leads to. A stack cannot name one.
	"protocol.file.allow\nalways",
	"core.hooksPath\n" + os.DevNull, "credential.interactive\nfalse", "fetch.recurseSubmodules\nfalse", "gc.auto\n0",
	"maintenance.auto\nfalse",
	// A fetch stays one packed file, which is quick to measure against the size limit.
	"fetch.unpackLimit\n1",
	// Only a host that the user's known_hosts lists is offered a key.
	"core.sshCommand\nssh -o BatchMode=yes -o StrictHostKeyChecking=yes -o ForwardAgent=no",
}

// keptVariables are the variables of git that the user may set. They say where things are, and hold no credential.
var keptVariables = []string{"GIT_EXEC_PATH", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH"}

// perHostHelpers are the credential helpers that give out a credential only for the host that it was saved for.
var perHostHelpers = []string{"cache", "libsecret", "manager", "manager-core", "osxkeychain", "store", "wincred"}

// environment returns the environment in which git sees no settings but those that [isSafe] accepts.
func (c *Client) environment(ctx context.Context) ([]string, error) {
	if err := c.makeCacheDir(); err != nil {
		return nil, err
	}
	list := exec.CommandContext(ctx, "git", "--git-dir="+c.noRepository(), "config", "--list", "-z")
	list.Dir, list.Env = c.dir, c.environ
	listed, err := process.Output(list)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, remedy.With(err, "Install git, which a git: source needs")
	} else if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot read git's settings: %w", err), `Make "git config --list" work`)
	}
	environ := slices.DeleteFunc(slices.Clone(c.environ), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return name == "SSH_ASKPASS" || strings.HasPrefix(name, "GIT_") && !slices.Contains(keptVariables, name)
	})
	settings := append(slices.DeleteFunc(strings.Split(string(listed), "\x00"), func(setting string) bool {
		return !isSafe(setting)
	}), fixedSettings...)
	for i, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		environ = append(environ, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return append(environ, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C"), nil
}

// isSafe reports whether a setting, given as its key, a newline and its value, can be kept: it must not let a
// credential reach a host that the user has not named.
func isSafe(setting string) bool {
	key, value, _ := strings.Cut(setting, "\n")
	section, rest, _ := strings.Cut(key, ".")
	// A key with three parts, such as http.URL.extraHeader, names its host in the middle.
	switch namesHost := strings.Contains(rest, "."); {
	case namesHost:
		return section == "http" || section == "credential" || section == "url"
	case key == "credential.helper":
		program, _, _ := strings.Cut(value, " ")
		return value == "" || slices.Contains(perHostHelpers, program)
	}
	return section == "http" && slices.Contains([]string{"proxy", "sslbackend", "sslcainfo", "sslcapath"}, rest)
}
