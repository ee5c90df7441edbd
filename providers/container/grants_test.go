//go:build unix

package container_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/container"
	"mcpm/spec/host"
)

func TestGrantArgs(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	for _, name := range []string{
		"p/.git/config", "p/.env", "p/keys/key", "p/keys/open/file", `a,"b"/file`, "own/file", "key",
	} {
		path := filepath.Join(home, name)
		equal(t, os.MkdirAll(filepath.Dir(path), 0o755), nil)
		equal(t, os.WriteFile(path, nil, 0o644), nil)
	}
	inHome := func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(home, name))
		}
		return paths
	}
	equal(t, os.Symlink(inHome("key")[0], inHome("p/.mcp.json")[0]), nil)

	args, err := container.GrantArgs(container.Grants{
		Read: inHome(`a,"b"`, "p/keys/open"), Write: inHome("p"), Home: inHome("own")[0], UID: 1000, GID: 100,
		Engine:    "docker",
		Protected: inHome("p/.git/config", "p/.mcp.json", "p/missing", "p/.env/below", "p/keys/key", "key"),
		Hidden:    inHome("p/.env", "p/keys", "p/keys/key", "p/keys/open", "p/missing", "key"),
	})
	equal(t, err, nil)
	equal(t, strings.ReplaceAll(strings.Join(args, "\n"), home, "~"), `--read-only
--cap-drop=ALL
--security-opt=no-new-privileges
--user=1000:100
--network=none
--env=HOME=~/own
--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777
--mount=type=bind,"source=~/a,""b""","target=~/a,""b""",ro
--mount=type=bind,source=~/own,target=~/own
--mount=type=bind,source=~/p,target=~/p
--mount=type=bind,source=/dev/null,target=~/p/.env,ro
--mount=type=bind,source=~/p/.git,target=~/p/.git
--mount=type=bind,source=~/p/.git/config,target=~/p/.git/config,ro
--mount=type=tmpfs,target=~/p/keys,tmpfs-mode=0755,ro
--mount=type=bind,source=~/p/keys/open,target=~/p/keys/open,ro`)
}

func TestGrantsThatCannotBeMountedAreRefused(t *testing.T) {
	withNewline := filepath.Join(t.TempDir(), "a\nb")
	equal(t, os.Mkdir(withNewline, 0o755), nil)
	for path, refusal := range map[string]string{
		"/": "cannot be mounted", ".": "cannot be mounted", withNewline: "cannot be mounted",
		withNewline + "/missing": "Create it",
	} {
		_, err := container.GrantArgs(container.Grants{Read: []string{path}})
		wantError(t, err, refusal)
	}
}

func TestPathThatCannotBeFollowedMattersOnlyInAWriteGrant(t *testing.T) {
	dir := t.TempDir()
	loop := filepath.Join(dir, "loop")
	equal(t, os.Symlink(loop, loop), nil)
	_, err := container.GrantArgs(container.Grants{Hidden: []string{loop}})
	equal(t, err, nil)
	_, err = container.GrantArgs(container.Grants{Write: []string{dir}, Hidden: []string{loop}})
	wantError(t, err, "cannot protect")
}

func TestEngineGivesAllOfTheNetworkOrNone(t *testing.T) {
	args, err := container.GrantArgs(container.Grants{Network: []host.Pattern{{Name: host.Any}}})
	equal(t, err, nil)
	equal(t, slices.Contains(args, "--network=none"), false)
	for _, pattern := range []host.Pattern{
		{Name: "api.example.com"}, {Name: "*.example.com"}, {Name: host.Any, Port: 443},
	} {
		_, err := container.GrantArgs(container.Grants{Network: []host.Pattern{{Name: host.Any}, pattern}})
		wantError(t, err, `cannot restrict it to "`+pattern.String())
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
