package syscalls

import (
	"maps"
	"time"

	"golang.org/x/sys/unix"
)

// settleTime is much longer than an editor or sed takes to write a file and rename it over another.
const settleTime = time.Second

// waitIfNew delays access to a file that another process has just created next to a protected or hidden path. The
// file may be about to be renamed over that path, and a descriptor opened now would still work afterwards.
func (s *supervisorState) waitIfNew(loc location) {
	if !s.Files.BesideRestricted(loc.path) {
		return
	}
	var info unix.Statx_t
	err := unix.Statx(loc.folder, loc.name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE|unix.STATX_BTIME|unix.STATX_CTIME,
		&info)
	if err != nil || info.Mode&unix.S_IFMT != unix.S_IFREG || time.Since(s.createdAt[loc.path]) < settleTime {
		return
	}
	created := info.Btime
	if info.Mask&unix.STATX_BTIME == 0 {
		created = info.Ctime
	}
	if age := time.Since(time.Unix(created.Sec, int64(created.Nsec))); age.Abs() < settleTime {
		time.Sleep(settleTime - max(age, 0))
		s.recordCreated(loc)
	}
}

// recordCreated records that the program created a file, or has waited for it already, so that waitIfNew does not delay
// it.
func (s *supervisorState) recordCreated(loc location) {
	const pruneEvery = 1024
	if !s.Files.BesideRestricted(loc.path) {
		return
	}
	s.createdAt[loc.path] = time.Now()
	if len(s.createdAt)%pruneEvery == 0 {
		maps.DeleteFunc(s.createdAt, func(_ string, when time.Time) bool { return time.Since(when) > settleTime })
	}
}
