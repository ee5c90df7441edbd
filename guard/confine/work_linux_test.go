package confine_test

import (
	"os"
	"os/exec"
	"testing"

	"mcpm/guard/confine"
	"mcpm/spec/stack"
)

// ordinaryWork uses every call that the supervisor performs for a program, and prints everything observable about
// the result.
const ordinaryWork = `
exec 2>&1
echo one >file; echo two >>file; mv file renamed; cp -p renamed copy; ln renamed hard; ln -s renamed soft
echo three >>soft; ln -s nowhere dangling; echo made >dangling; cat renamed nowhere
mkdir -p tools a/b/c/ && (cd a/b && echo up >../../up && mv c ../d/ && rmdir ../d/)
(umask 077; true >private; mkdir closed); (umask 002; true >shared)
printf '#!/bin/sh\necho ran\n' >tools/script; chmod +x tools/script; tools/script
mkfifo pipe; echo piped >pipe & cat pipe; wait; rm pipe
echo loud >/dev/stderr; echo quiet >/dev/null; exec 5>>copy; echo by-descriptor >>/dev/fd/5; cat copy
cat <<END
here
END
flock copy true; flock -n copy echo unlocked
sed -i s/one/ONE/ renamed; truncate -s 3 copy; tar -cf all.tar a soft; mkdir out; tar -xf all.tar -C out; cp -a a a2
mkdir a; rmdir a; rm absent; mv absent b; (set -C; true >copy); true >a; true >copy/x
ln -s loop loop; true >loop; mkdir a/.
chmod 444 up; echo text >"$TMPDIR/t"; mv "$TMPDIR/t" from-temp; rm -r a2 all.tar
git init -q nested && cd nested && echo x >x && git add x && git -c user.name=a -c user.email=a@b commit -qm m &&
  git gc -q && git log --format=%s && cd .. && rm -rf nested
python3 -c '
import os, sqlite3, tempfile
fd = os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o600)
os.fchmod(fd, 0o640)
os.link("/proc/self/fd/%d" % fd, "was-unnamed", dst_dir_fd=os.open(".", os.O_RDONLY))
os.truncate("hard", 2)
print(os.get_inheritable(fd), os.access(".", os.W_OK))
with sqlite3.connect("db") as db:
    db.executescript("pragma journal_mode=wal; create table t(a); insert into t values (1)")
db.close()
with tempfile.TemporaryDirectory(dir=".") as folder:
    open(folder + "/a", "w").close()
'
find . -mindepth 1 -printf '%p %y %m %n %s %l\n' | sort
`

func TestOrdinaryWorkIsTheSameInAGuardedGrant(t *testing.T) {
	for _, program := range []string{"/usr/bin/git", "/usr/bin/python3", "/usr/bin/flock"} {
		if _, err := os.Stat(program); err != nil {
			t.Skip(err)
		}
	}
	env := []string{"PATH=/usr/bin:/bin", "LC_ALL=C"}
	bare := exec.Command("/bin/sh", "-c", "("+ordinaryWork+") | cat")
	bare.Dir, bare.Env = t.TempDir(), append([]string{"TMPDIR=" + t.TempDir()}, env...)
	want := string(must(bare.Output()))
	for _, guarded := range []string{"protected", "hidden"} {
		t.Run(guarded, func(t *testing.T) {
			eachLevel(t, func(t *testing.T, level confine.Level) {
				at := enterTempTree(t, "")
				if err := os.Mkdir("tools", 0o777); err != nil {
					t.Fatal(err)
				}
				sandbox := confine.Sandbox{Level: level, Tier: stack.Project, Home: t.TempDir(), Write: at(".")}
				sandbox.Protected = at("stack .git/config")
				if guarded == "hidden" {
					sandbox.Hidden = at("key")
				}
				if got := output(t, sandbox, confine.Command{Path: "/bin/sh", Args: bare.Args[1:], Env: env}); got != want {
					t.Errorf("got:\n%s\nwant:\n%s", got, want)
				}
			})
		})
	}
}

// processWork uses Unix sockets, semaphores, shared memory and a file watcher, and a terminal if it has an argument.
const processWork = `
import ctypes, multiprocessing, multiprocessing.shared_memory, os, pty, sys
with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
    assert manager.list(pool.map(abs, [-1, -2]))[:] == [1, 2]
memory = multiprocessing.shared_memory.SharedMemory(create=True, size=8)
memory.buf[0] = 7
attached = multiprocessing.shared_memory.SharedMemory(memory.name)
assert attached.buf[0] == 7
memory.unlink()
libc = ctypes.CDLL(None)
watcher = libc.inotify_init()
libc.inotify_add_watch(watcher, b".", 0x100)
open("watched", "w").close()
assert b"watched" in os.read(watcher, 256)
if sys.argv[1] == "namespaces":
    outer, inner = pty.openpty()
    os.write(inner, b"typed")
    assert os.read(outer, 5) == b"typed"
print("works")
`

func TestProcessesCanWorkTogether(t *testing.T) {
	if _, err := os.Stat("/usr/bin/python3"); err != nil {
		t.Skip(err)
	}
	eachSandbox(t, func(t *testing.T, sandbox confine.Sandbox) {
		at := enterTempTree(t, "")
		sandbox.Write, sandbox.Protected = at("."), at("stack")
		command := confine.Command{Path: "/usr/bin/python3", Args: []string{"-c", processWork, string(sandbox.Level)}}
		if got := output(t, sandbox, command); got != "works\n" {
			t.Errorf("output = %q, want \"works\"", got)
		}
	})
}
