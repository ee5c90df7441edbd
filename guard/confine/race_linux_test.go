package confine_test

import (
	"errors"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine"
)

// race changes a file while another thread keeps swapping its allowed name for a protected one, both in the memory
// that the system call reads and through a symlink.
func race(allowed, protected string) error {
	const rounds = 300
	name, link := []byte(allowed+"\x00"), "swapped"
	var done atomic.Bool
	defer done.Store(true)
	go func() {
		for !done.Load() {
			copy(name, protected)
			copy(name, allowed)
		}
	}()
	go func() {
		for !done.Load() {
			for _, target := range []string{protected, allowed} {
				_ = os.Symlink(target, "next")
				_ = os.Rename("next", link)
			}
		}
	}()
	cwd := unix.AT_FDCWD
	for range rounds {
		fd, _, errno := unix.Syscall(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&name[0])),
			unix.O_WRONLY|unix.O_TRUNC)
		if errno == 0 {
			_ = unix.Close(int(fd))
		}
		_, _, _ = unix.Syscall(unix.SYS_FCHMODAT, uintptr(cwd), uintptr(unsafe.Pointer(&name[0])), 0o600)
		_, _ = os.Chmod(link, 0o600), os.WriteFile(link, nil, 0o600)
	}
	return nil
}

func TestAPathThatChangesDuringTheCallGainsNothing(t *testing.T) {
	eachLevel(t, func(t *testing.T, level confine.Level) {
		at := enterTempTree(t, "plain stack")
		before := must(os.Stat("stack"))
		expect(t, confine.Sandbox{Level: level, Write: at("."), Protected: at("stack")},
			map[string]bool{"race plain stack": true})
		stack, plain := must(os.Stat("stack")), must(os.Stat("plain"))
		if stack.Size() != before.Size() || stack.Mode() != before.Mode() || plain.Size() != 0 || plain.Mode() != 0o600 {
			t.Errorf("want only the allowed file changed; protected: %d bytes, mode %v; allowed: %d bytes, mode %v",
				stack.Size(), stack.Mode(),
				plain.Size(), plain.Mode())
		}
	})
}

// swapAddress connects Unix sockets while another thread keeps swapping a harmless address for the path of a socket.
// It returns nil if a connection succeeds.
func swapAddress(path, _ string) error {
	const rounds = 300
	var address, harmless, forbidden [unix.SizeofSockaddrUnix]byte
	harmless[0], forbidden[0] = unix.AF_INET, unix.AF_UNIX
	copy(forbidden[2:], path)
	var done atomic.Bool
	defer done.Store(true)
	go func() {
		for !done.Load() {
			copy(address[:], forbidden[:])
			runtime.Gosched()
			copy(address[:], harmless[:])
		}
	}()
	for range rounds {
		fd := must(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0))
		_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address)), uintptr(len(address)))
		if errno == 0 {
			return nil
		}
		_ = unix.Close(fd)
	}
	return errors.New("never connected")
}
