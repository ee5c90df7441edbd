package ociregistry

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// nobody is the user who runs Podman when the test runs as root. A rootless Podman writes nothing outside its
// folder and does not change this machine's cgroups.
const nobody = 65534

const containersConf = `[containers]
netns = "none"
log_driver = "none"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
image_copy_tmp_dir = "storage"
`

const storageConf = `[storage]
driver = "vfs"
[storage.options.vfs]
ignore_chown_errors = "true"
`

// Podman returns the whole environment of a real Podman that pulls from the
// publisher's registry, has storage of its own, and gives containers no network.
// Its PATH holds podman alone. It needs the programs podman, runc and catatonit.
func Podman(t testing.TB, from Publisher) []string {
	t.Helper()
	program, err := exec.LookPath("podman")
	if err != nil {
		t.Fatal(err)
	}
	// The folder is not the test's own, whose path is too long for Podman's sockets.
	home := must(os.MkdirTemp("", "podman"))
	t.Cleanup(func() { removePodman(t, home) })

	owner := os.Getuid()
	if owner == 0 {
		owner, program = nobody, fmt.Sprintf("setpriv --reuid=%[1]d --regid=%[1]d --clear-groups %s", nobody, program)
	}
	for path, content := range map[string]string{
		"bin/podman":          "#!/bin/sh\nexport PATH=/usr/bin:/usr/sbin\ncd /\nexec " + program + ` "$@"` + "\n",
		"containers.conf":     containersConf,
		"storage.conf":        storageConf,
		"registries.conf":     fmt.Sprintf("[[registry]]\nlocation = %q\ninsecure = true\n", from.Host),
		".docker/config.json": from.DockerConfig(),
	} {
		path = filepath.Join(home, path)
		check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
	}
	check(os.Chown(home, owner, -1))
	return []string{
		"HOME=" + home,
		"PATH=" + filepath.Join(home, "bin"),
		"XDG_RUNTIME_DIR=" + home,
		"CONTAINERS_CONF=" + filepath.Join(home, "containers.conf"),
		"CONTAINERS_STORAGE_CONF=" + filepath.Join(home, "storage.conf"),
		"CONTAINERS_REGISTRIES_CONF=" + filepath.Join(home, "registries.conf"),
	}
}

// removePodman kills the process that keeps a rootless Podman's user namespace alive, and deletes Podman's folder.
func removePodman(t testing.TB, home string) {
	if text, err := os.ReadFile(filepath.Join(home, "libpod/tmp/pause.pid")); err == nil {
		check(syscall.Kill(must(strconv.Atoi(string(text))), syscall.SIGKILL))
	}
	// An image's folders are read-only, so they are made writable before they are deleted.
	if err := errors.Join(exec.Command("chmod", "-R", "u+w", home).Run(), os.RemoveAll(home)); err != nil {
		t.Error(err)
	}
}
