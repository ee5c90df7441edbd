package ociregistry

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const referenceConfig = `version: 0.1
log: {accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: data}, delete: {enabled: true}}
http: {addr: %q}
auth: {htpasswd: {realm: test, path: htpasswd}}
`

// Reference runs docker-registry, the reference implementation, until the test ends. The registry needs a password.
func Reference(t testing.TB) Publisher {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	publisher, dir := Publisher{Host: listener.Addr().String(), User: "me", Password: "hunter2"}, t.TempDir()
	check(errors.Join(
		listener.Close(),
		os.WriteFile(filepath.Join(dir, "registry.yml"), fmt.Appendf(nil, referenceConfig, publisher.Host), 0o600),
		os.WriteFile(filepath.Join(dir, "htpasswd"),
			[]byte("me:$2b$04$abcdefghijklmnopqrstuuV3duMsC0HpUex6N9qapiuOHHWkwRXVm\n"), 0o600),
	))

	command := exec.CommandContext(t.Context(), "docker-registry", "serve", "registry.yml")
	command.Dir, command.Env = dir, []string{"HOME=" + dir}
	log := must(command.StderrPipe())
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "listening on"); {
		if !lines.Scan() {
			t.Fatal("the registry did not start")
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return publisher
}
