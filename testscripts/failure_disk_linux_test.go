package testscripts

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// The test starts with a full disk, and frees a little more space each round until the apply succeeds.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		rerunAsRoot(t)
		return
	}
	limits := map[string]func(unix.Statfs_t) uint64{
		"nr_blocks": func(s unix.Statfs_t) uint64 { return s.Blocks - s.Bfree },
		"nr_inodes": func(s unix.Statfs_t) uint64 { return s.Files - s.Ffree },
	}
	for name, dir := range map[string]string{"home": ".", "project": "project"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			usePrivateMounts(t)
			m := newFailureMachine(t, applied)
			const roomy = "nr_blocks=10000,nr_inodes=10000"
			for limit, used := range limits {
				free, step := uint64(0), uint64(1)
				if dir == "." {
					step = uint64(rounds(5, 1))
				}
				for fits := false; !fits; free += step {
					m.remove(".")
					m.must(os.MkdirAll(m.path(dir), 0o755))
					m.must(unix.Mount("tmpfs", m.path(dir), "tmpfs", 0, roomy))
					m.restore()
					var usage unix.Statfs_t
					m.must(unix.Statfs(m.path(dir), &usage))
					m.must(unix.Mount("", m.path(dir), "", unix.MS_REMOUNT, fmt.Sprintf("%s=%d", limit, used(usage)+free)))

					when := fmt.Sprintf("with %d to spare of %s", free, limit)
					output, status := m.Run(m.apply())
					fits = status == 0
					if fits {
						filesOutsideMcpmHome(t, m.Machine).mustEqual(t, m.after, when)
						t.Log("it fits", when)
					} else {
						m.mustFailCleanly(when, output, status, "no space left on device", "ENOSPC")
					}
					if fits && free == 0 {
						t.Fatal("the disk was not full")
					}
					m.must(unix.Mount("", m.path(dir), "", unix.MS_REMOUNT, roomy))
					m.mustRecover(when)
					m.must(unix.Unmount(m.path(dir), unix.MNT_DETACH))
				}
			}
		})
	}
}
