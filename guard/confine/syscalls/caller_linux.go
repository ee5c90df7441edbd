package syscalls

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// caller is a thread of the sandboxed program that is waiting for the result of a system call.
type caller struct {
	*notification
	*supervisorState
}

// pathArgument is a path as a system call gives it: the address of a string in the caller's memory, and the
// descriptor of the folder that the path is relative to.
type pathArgument struct {
	folder  int32
	address uint64
}

func pathAt(folder, address uint64) pathArgument { return pathArgument{int32(folder), address} }

// fromCwd returns the argument of a call whose relative paths start at the working folder.
func fromCwd(address uint64) pathArgument { return pathArgument{unix.AT_FDCWD, address} }

// location is a name in a folder. The folder is held open, so the location cannot be redirected after it has been
// checked.
type location struct {
	folder int
	name   string
	// path is the absolute path inside the sandbox.
	path string
}

// unnamedError reports a descriptor that has no path in the sandbox, such as a pipe or a deleted file.
type unnamedError struct{ link string }

func (e unnamedError) Error() string { return e.link + " has no name" }

// procPath returns the path of a file in the caller's folder in /proc.
func (c caller) procPath(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

func procFDPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// readString reads a string from the caller's memory.
func (c caller) readString(address uint64) (string, error) {
	var buffer [unix.PathMax]byte
	// Split the read at the page boundary, because a piece that touches an unmapped page fails as a whole.
	first := unix.PathMax - int(address%unix.PathMax)
	pieces := []unix.RemoteIovec{
		{Base: uintptr(address), Len: first},
		{Base: uintptr(address) + uintptr(first), Len: unix.PathMax - first},
	}
	size, err := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{{Base: &buffer[0], Len: unix.PathMax}}, pieces, 0)
	if err != nil {
		return "", err
	}
	text, _, terminated := bytes.Cut(buffer[:size], []byte{0})
	if !terminated {
		return "", unix.ENAMETOOLONG
	}
	return string(text), nil
}

// These name the boolean arguments of [caller.absolute] and [caller.resolve].
const (
	emptyIsError         = false
	followLink, keepLink = true, false
)

// absolute returns the absolute path that an argument names. If emptyMeansFolder is true, an empty string names the
// folder itself.
func (c caller) absolute(a pathArgument, emptyMeansFolder bool) (string, error) {
	text, err := c.readString(a.address)
	if err != nil {
		return "", err
	}
	if text == "" && emptyMeansFolder {
		return c.pathOf(a.folder)
	}
	return c.absolutePath(a.folder, text)
}

// absolutePath makes a path absolute. A relative path starts at the folder with the given descriptor.
func (c caller) absolutePath(folderFD int32, path string) (string, error) {
	if path == "" {
		return "", unix.ENOENT
	}
	if strings.HasPrefix(path, "/") {
		return c.Files.Translate(path), nil
	}
	folder, err := c.pathOf(folderFD)
	if unnamed, ok := errors.AsType[unnamedError](err); ok && strings.HasPrefix(path, "../") {
		return resolveAboveDeleted(unnamed, path)
	}
	return folder + "/" + path, err
}

// resolveAboveDeleted resolves a path that starts with ".." from a deleted folder, as "rm -r ../../a" needs when
// run in a/b.
func resolveAboveDeleted(unnamed unnamedError, text string) (string, error) {
	link, _ := os.Readlink(unnamed.link)
	folder, deleted := strings.CutSuffix(link, " (deleted)")
	if !deleted || !filepath.IsAbs(folder) {
		return "", unnamed
	}
	for strings.HasPrefix(text, "../") {
		folder, text = filepath.Dir(folder), strings.TrimPrefix(text, "../")
	}
	return folder + "/" + text, nil
}

// pathOf returns the path of one of the caller's descriptors, or of its working folder.
func (c caller) pathOf(fd int32) (string, error) {
	link := c.procPath("cwd")
	if fd != unix.AT_FDCWD {
		link = c.procPath(fmt.Sprint("fd/", fd))
	}
	var opened, atPath unix.Stat_t
	path, err := os.Readlink(link)
	if err != nil || unix.Stat(link, &opened) != nil {
		return "", unix.EBADF
	}
	// Accept the path only if it still leads to the file that the descriptor has open.
	found, err := c.openPath(path, unix.O_NOFOLLOW)
	if err != nil {
		return "", unnamedError{link}
	}
	defer closeFD(found)
	if unix.Fstat(found, &atPath) != nil || atPath.Dev != opened.Dev || atPath.Ino != opened.Ino {
		return "", unnamedError{link}
	}
	return path, nil
}

// openPath opens a path with O_PATH, resolving it in the caller's root.
func (c caller) openPath(path string, flags uint64) (fd int, err error) {
	if c.root < 0 {
		c.root, err = c.openRoot()
		if err != nil {
			return -1, err
		}
	}
	// The kernel gives up on ".." with EAGAIN if anything on the machine is renamed at the same time.
	const attempts = 100
	how := unix.OpenHow{
		Flags: flags | unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS,
	}
	for range attempts {
		fd, err = unix.Openat2(c.root, path, &how)
		if !errors.Is(err, unix.EAGAIN) {
			break
		}
	}
	return fd, err
}

func (c caller) openRoot() (int, error) {
	root, err := unix.Open(c.procPath("root"), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if err := c.checkAlive(); err != nil {
		closeFD(root)
		return -1, err
	}
	return root, nil
}

// checkAlive fails if the caller has died, since its thread id may then belong to another process.
func (c caller) checkAlive() error {
	_, err := ioctl(c.notifications, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id)
	return err
}

// status returns a field of the caller's status file in /proc, or "" if it cannot be read.
func (c caller) status(field string) string {
	status, _ := os.ReadFile(c.procPath("status"))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// descriptorPath matches the start of a path that goes through one of the caller's descriptors.
var descriptorPath = regexp.MustCompile(`^/(?:dev|proc/self|proc/thread-self)/fd/(\d{1,9})(?:/|$)`)

// expandDescriptorPath replaces a prefix such as /proc/self/fd/3 with the path of the caller's descriptor.
// Otherwise it would refer to the supervisor's own descriptor.
func (c caller) expandDescriptorPath(path string) (string, error) {
	match := descriptorPath.FindStringSubmatchIndex(path)
	if match == nil {
		return path, nil
	}
	fd, _ := strconv.Atoi(path[match[2]:match[3]])
	start, err := c.pathOf(int32(fd))
	return start + path[match[3]:], err
}

// locationIn returns the location of a name in a folder. The folder stays open until the call is answered.
func (c caller) locationIn(folder, name string) (location, error) {
	fd, err := c.openPath(folder, unix.O_DIRECTORY)
	if err != nil {
		return location{}, err
	}
	c.openFolders = append(c.openFolders, fd)
	path, err := os.Readlink(procFDPath(fd))
	if name != "." {
		path = strings.TrimSuffix(path, "/") + "/" + strings.TrimRight(name, "/")
	}
	return location{fd, name, path}, err
}

// resolveEntry returns the location of a name that is to be created, moved or removed. It does not follow a symlink
// at that name.
func (c caller) resolveEntry(a pathArgument) (location, error) {
	path, err := c.absolute(a, emptyIsError)
	if err == nil {
		path, err = c.expandDescriptorPath(path)
	}
	if err != nil {
		return location{}, err
	}
	start := strings.LastIndexByte(strings.TrimRight(path, "/"), '/') + 1
	if isFolderItself(strings.TrimRight(path[start:], "/")) {
		return location{}, unix.EINVAL
	}
	return c.locationIn(path[:start], path[start:])
}

// resolve returns the location of a path. If follow is true, it follows a symlink at the last name.
func (c caller) resolve(path string, follow bool) (location, error) {
	const maxLinks = 40
	for range maxLinks {
		direct, err := c.expandDescriptorPath(path)
		if err != nil {
			return location{}, err
		}
		start := strings.LastIndexByte(direct, '/') + 1
		if isFolderItself(direct[start:]) {
			return c.locationIn(direct, ".")
		}
		found, err := c.locationIn(direct[:start], direct[start:])
		if err != nil || !follow {
			return found, err
		}
		var target [unix.PathMax]byte
		size, err := unix.Readlinkat(found.folder, found.name, target[:])
		if err != nil {
			return found, nil //nolint:nilerr // The name is not a symlink, or does not exist yet.
		}
		path = string(target[:size])
		if !strings.HasPrefix(path, "/") {
			path = strings.TrimSuffix(found.path, found.name) + path
		}
	}
	return location{}, unix.ELOOP
}

// resolveAt returns the location that a path argument names. flags holds the call's AT_ flags. If follow is true, it
// follows a symlink at the last name.
func (c caller) resolveAt(a pathArgument, follow bool, flags uint64) (location, error) {
	path, err := c.absolute(a, flags&unix.AT_EMPTY_PATH != 0)
	if err != nil {
		return location{}, err
	}
	return c.resolve(path, follow)
}

// isFolderItself reports whether a path with this last name names a folder rather than an entry in one.
func isFolderItself(name string) bool { return name == "" || name == "." || name == ".." }

// applyUmask returns the mode to create a file with, so that the result respects the caller's umask.
func (c caller) applyUmask(mode uint64) uint32 {
	const permissions, fallbackUmask = 0o7777, 0o077
	mask, err := strconv.ParseUint(c.status("Umask"), 8, 32)
	if err != nil {
		mask = fallbackUmask
	}
	if c.ownUmask {
		// Let the kernel apply the umask, because it knows to skip it under a default ACL.
		unix.Umask(int(mask))
		mask = 0
	}
	return uint32(mode & permissions &^ mask)
}
