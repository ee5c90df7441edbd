package arbiter

import (
	"maps"
	"time"

	"golang.org/x/sys/unix"
)

// settleTime is far longer than an editor or sed takes to write a file and rename it over another.
const settleTime = time.Second

// settle keeps the program from a file that someone else has just made beside a guarded one. That may be the guarded
// file's next version, and a descriptor that was opened now would still work after the rename.
func (f *files) settle(p place) {
	if !f.policy.BesideGuarded(p.path) {
		return
	}
	var info unix.Statx_t
	err := unix.Statx(p.folder, p.name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE|unix.STATX_BTIME|unix.STATX_CTIME,
		&info)
	if err != nil || info.Mode&unix.S_IFMT != unix.S_IFREG || time.Since(f.made[p.path]) < settleTime {
		return
	}
	born := info.Btime
	if info.Mask&unix.STATX_BTIME == 0 {
		born = info.Ctime
	}
	if age := time.Since(time.Unix(born.Sec, int64(born.Nsec))); age.Abs() < settleTime {
		time.Sleep(settleTime - max(age, 0))
		f.noteMade(p)
	}
}

// noteMade spares the program the wait for a file of its own.
func (f *files) noteMade(p place) {
	const tidyEvery = 1024
	if !f.policy.BesideGuarded(p.path) {
		return
	}
	f.made[p.path] = time.Now()
	if len(f.made)%tidyEvery == 0 {
		maps.DeleteFunc(f.made, func(_ string, when time.Time) bool { return time.Since(when) > settleTime })
	}
}
