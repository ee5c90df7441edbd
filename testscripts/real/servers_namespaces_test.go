//go:build real && linux

package real

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mcpm/testscripts/scratch"
)

// insideVariable is set for the test binary that runs in a row's namespaces.
const insideVariable = "MCPM_TEST_INSIDE"

// These are the paths inside a row's namespaces.
const (
	userHome     = "/home/tester"
	userProject  = userHome + "/project"
	recordingDir = "/mnt/recording"
	condaDir     = "/mnt/conda"
	systemNode   = "/mnt/node"
)

// enterScript runs as root in the new namespaces. It covers the real home folders, temporary files and sockets, adds
// the user "tester", and runs its arguments as that user. The shell stays, since process 1 must reap orphans.
const enterScript = `set -eu
ip link set lo up
mount -t tmpfs -o mode=755 none /mnt
expose() { [ -z "$1" ] || { mkdir "$2"; mount --rbind "$1" "$2"; }; }
expose "$BIN" /mnt/bin
expose "$RECORDING" ` + recordingDir + `
expose "$CONDA" ` + condaDir + `
expose "$NODE" ` + systemNode + `
touch /mnt/test
mount --bind "$TEST" /mnt/test

cd "$FILES"
id=4321
mkdir -p home/tester
mkdir -m 1777 tmp
cp -R /etc/chromium .
echo "tester:x:$id:$id::` + userHome + `:/bin/bash" | cat - /etc/passwd >passwd
mount --bind passwd /etc/passwd
mount --bind chromium /etc/chromium
mount -t tmpfs -o mode=755 none /run
mount -t tmpfs -o mode=755 none /root
mount -t tmpfs none /dev/shm
if [ "$REAL_UID" = 0 ]; then
	chown -R $id:$id home/tester chromium
	become="setpriv --reuid $id --regid $id --clear-groups"
else
	become="unshare --map-user $id --map-group $id"
fi
mount --no-canonicalize --bind home /home
mount --no-canonicalize --bind tmp /tmp
cd /
$become env -i PATH=/usr/bin:/bin ` + scratch.BinVariable + `=/mnt/bin ` + insideVariable + `=1 "$@" || exit`

var buildNoUserns = sync.OnceValue(func() error { return scratch.BuildFixture(bin, "nouserns") })

// runInNamespaces runs the current subtest again as a user who is not root, with only a loopback network. Every
// process that the row starts ends with it.
func runInNamespaces(t *testing.T, row serverRow, recording string) {
	args := []string{"--net", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", enterScript, "sh"}
	if os.Getuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	if *noUserns {
		must(t, buildNoUserns())
		args = append(args, "unshare", "--map-current-user", "--keep-caps", "/mnt/bin/nouserns")
	}
	args = append(args, "/mnt/test", "-test.v", "-test.timeout=8m",
		"-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$",
		"-all-servers", "-no-userns="+strconv.FormatBool(*noUserns))

	self, err := os.Executable()
	must(t, err)
	files := t.TempDir()
	// The store is read-only, so only root could delete it as it is.
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+w", files).Run() })
	conda := ""
	if !row.quick {
		conda = makeVariable(t, "MCPM_TEST_SERVER_PROGRAMS")
	}
	command := exec.Command("unshare", args...)
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	command.Env = []string{
		"PATH=/usr/bin:/bin:/usr/sbin:/sbin", "REAL_UID=" + strconv.Itoa(os.Getuid()), "FILES=" + files, "TEST=" + self,
		"BIN=" + bin, "RECORDING=" + recording, "CONDA=" + conda, "NODE=" + nodeOutsideUsr(t),
	}
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("in the namespaces: %v\n%s", err, output)
	}
}

// nodeOutsideUsr returns the folder of Node's installation, or "" if that is /usr. Such a folder may be in the real
// home folder, which the row cannot see.
func nodeOutsideUsr(t *testing.T) string {
	node, err := filepath.EvalSymlinks(filepath.Join(bin, "node"))
	must(t, err)
	if installation := filepath.Dir(filepath.Dir(node)); installation != "/usr" {
		return installation
	}
	return ""
}
