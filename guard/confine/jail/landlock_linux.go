package jail

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Access is a set of Landlock's file access rights.
type Access uint64

// From List to WriteSockets, each of these sets includes the one before it. None allows creating a device or connecting
// to a Unix socket.
const (
	List      Access = unix.LANDLOCK_ACCESS_FS_READ_DIR
	Read             = List | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	Overwrite        = Read | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	Write = Overwrite | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER

	// WriteSockets also allows creating Unix sockets.
	WriteSockets = Write | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK
	// fileRights are the rights that apply to anything other than a folder.
	fileRights = Overwrite &^ List
)

// These are the Landlock versions that introduced the features used here.
const (
	abiRefer      = 2
	abiTruncate   = 3
	abiTCP        = 4
	abiIoctl      = 5
	abiScopes     = 6
	abiUnixSocket = 9
)

// ABI returns the kernel's version of Landlock, or zero if it has none.
func ABI() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// handledAccess returns the kinds of access that Landlock should deny unless a rule grants them. They depend on
// Landlock's version.
func (p *Plan) handledAccess() unix.LandlockRulesetAttr {
	// Start with every right up to and including REFER.
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1}
	if p.ABI >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if p.ABI >= abiTCP && !p.Namespaces {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if p.ABI >= abiIoctl {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if p.ABI >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if p.ABI >= abiUnixSocket {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	return attr
}

// applyLandlock restricts the calling thread to the plan's rules.
func (p *Plan) applyLandlock() error {
	// Rely on the namespaces alone if Landlock is at version 1, which forbids all moves between folders and so breaks
	// most programs.
	if p.Namespaces && p.ABI < abiRefer {
		return nil
	}
	attr := p.handledAccess()
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer closeFD(int(fd))
	set := ruleset{fd, Access(attr.Handled_access_fs)}
	for _, rule := range p.Rules {
		if err := set.add(rule); err != nil {
			return err
		}
	}
	_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0)
	return errnoOrNil(errno)
}

// ruleset is a Landlock ruleset that is being built. handled holds the rights that it denies unless a rule grants them.
type ruleset struct {
	fd      uintptr
	handled Access
}

// add adds a rule. Landlock has no exceptions, so a folder that contains an exception is granted one entry at a
// time, covering only the entries that exist now.
func (r ruleset) add(rule Rule) error {
	var exceptions []string
	for _, path := range rule.Except {
		if Within(path, rule.Path) {
			exceptions = append(exceptions, path)
		}
	}
	switch {
	case len(exceptions) == 0:
		return r.grant(rule.Path, rule.Access)
	case slices.Contains(exceptions, rule.Path):
		return nil
	case !slices.ContainsFunc(exceptions, isFolder):
		// The right to list extends to subfolders, so it can be granted only if no exception is a folder.
		if err := r.grant(rule.Path, List); err != nil {
			return err
		}
	}
	// If the folder cannot be listed, its entries stay denied.
	entries, _ := os.ReadDir(rule.Path)
	withoutDotFiles := slices.Contains(exceptions, join(rule.Path, ".*"))
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 || withoutDotFiles && entry.Name()[0] == '.' {
			continue
		}
		if err := r.add(Rule{join(rule.Path, entry.Name()), rule.Access, exceptions}); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// grant allows access to a path. It skips a path that is missing or inaccessible, which leaves it denied.
func (r ruleset) grant(path string, access Access) error {
	fd, err := openPath(unix.AT_FDCWD, path)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer closeFD(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileRights
	}
	if access == 0 {
		return nil
	}
	attr := unix.LandlockPathBeneathAttr{Allowed_access: uint64(access & r.handled), Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
	return os.NewSyscallError(path, errnoOrNil(errno))
}
