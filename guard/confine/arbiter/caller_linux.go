package arbiter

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

// caller is a thread of the program that waits for the answer to a call on files.
type caller struct {
	*question
	*files
}

// argument is a path as a call gives it: a text in the caller's memory, and the folder that it starts at.
type argument struct {
	folder  int32
	address uint64
}

func at(folder, address uint64) argument { return argument{int32(folder), address} }

func fromCwd(address uint64) argument { return argument{unix.AT_FDCWD, address} }

// place is a name in a folder that is held open, so that nothing can lead it elsewhere once it has been judged.
type place struct {
	folder int
	name   string
	// path is where it is in the sandbox.
	path string
}

// unnamedError is for a descriptor that no path in the sandbox leads to, such as a pipe or a deleted file.
type unnamedError struct{ link string }

func (e unnamedError) Error() string { return e.link + " has no name" }

func (c caller) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

func ownLink(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// text reads a string from the caller's memory.
func (c caller) text(address uint64) (string, error) {
	var buffer [unix.PathMax]byte
	// A read that meets an unmapped page keeps only the pieces before it.
	first := unix.PathMax - int(address%unix.PathMax)
	pieces := []unix.RemoteIovec{
		{Base: uintptr(address), Len: first},
		{Base: uintptr(address) + uintptr(first), Len: unix.PathMax - first},
	}
	size, err := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{{Base: &buffer[0], Len: unix.PathMax}}, pieces, 0)
	if err != nil {
		return "", err
	}
	text, _, ended := bytes.Cut(buffer[:size], []byte{0})
	if !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(text), nil
}

// absolute returns the path that an argument stands for. With orFolder, an empty text stands for its folder.
func (c caller) absolute(a argument, orFolder bool) (string, error) {
	text, err := c.text(a.address)
	switch {
	case err != nil || strings.HasPrefix(text, "/"):
		return text, err
	case text == "" && !orFolder:
		return "", unix.ENOENT
	}
	folder, err := c.pathOf(a.folder)
	if text == "" {
		return folder, err
	}
	if unnamed, ok := errors.AsType[unnamedError](err); ok && strings.HasPrefix(text, "../") {
		return aboveDeleted(unnamed, text)
	}
	return folder + "/" + text, err
}

// aboveDeleted follows a path up from a folder that has been deleted, as "rm -r ../../a" does from a/b.
func aboveDeleted(unnamed unnamedError, text string) (string, error) {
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
	link := c.proc("cwd")
	if fd != unix.AT_FDCWD {
		link = c.proc(fmt.Sprint("fd/", fd))
	}
	var held, named unix.Stat_t
	path, err := os.Readlink(link)
	if err != nil || unix.Stat(link, &held) != nil {
		return "", unix.EBADF
	}
	found, err := c.locate(path, unix.O_NOFOLLOW)
	if err != nil {
		return "", unnamedError{link}
	}
	defer release(found)
	if unix.Fstat(found, &named) != nil || named.Dev != held.Dev || named.Ino != held.Ino {
		return "", unnamedError{link}
	}
	return path, nil
}

// locate opens a path as the caller sees it, without reading or changing it.
func (c caller) locate(path string, flags uint64) (fd int, err error) {
	if c.root < 0 {
		c.root, err = c.openRoot()
		if err != nil {
			return -1, err
		}
	}
	// A rename anywhere on the machine makes the kernel give up on a "..".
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
	root, err := unix.Open(c.proc("root"), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	// Had the caller died, its id could be another process's by now.
	if _, err := control(c.notifications, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id); err != nil {
		release(root)
		return -1, err
	}
	return root, nil
}

var descriptorPath = regexp.MustCompile(`^/(?:dev|proc/self|proc/thread-self)/fd/(\d{1,9})(?:/|$)`)

// withoutDescriptor puts the path of a descriptor in the place of its link, which here would be the arbiter's own.
func (c caller) withoutDescriptor(path string) (string, error) {
	match := descriptorPath.FindStringSubmatchIndex(path)
	if match == nil {
		return path, nil
	}
	fd, _ := strconv.Atoi(path[match[2]:match[3]])
	start, err := c.pathOf(int32(fd))
	return start + path[match[3]:], err
}

// enter opens a folder until the call is answered, and returns the place of a name in it.
func (c caller) enter(folder, name string) (place, error) {
	fd, err := c.locate(folder, unix.O_DIRECTORY)
	if err != nil {
		return place{}, err
	}
	c.entered = append(c.entered, fd)
	path, err := os.Readlink(ownLink(fd))
	if name != "." {
		path = strings.TrimSuffix(path, "/") + "/" + strings.TrimRight(name, "/")
	}
	return place{fd, name, path}, err
}

// entry returns the place of a name that is to be made, moved or removed. A link there is not followed.
func (c caller) entry(a argument) (place, error) {
	path, err := c.absolute(a, false)
	if err == nil {
		path, err = c.withoutDescriptor(path)
	}
	if err != nil {
		return place{}, err
	}
	start := strings.LastIndexByte(strings.TrimRight(path, "/"), '/') + 1
	if isFolderItself(strings.TrimRight(path[start:], "/")) {
		return place{}, unix.EINVAL
	}
	return c.enter(path[:start], path[start:])
}

// object returns the place of what a path leads to.
func (c caller) object(path string, follow bool) (place, error) {
	const mostLinks = 40
	for range mostLinks {
		direct, err := c.withoutDescriptor(path)
		if err != nil {
			return place{}, err
		}
		start := strings.LastIndexByte(direct, '/') + 1
		if isFolderItself(direct[start:]) {
			return c.enter(direct, ".")
		}
		found, err := c.enter(direct[:start], direct[start:])
		if err != nil || !follow {
			return found, err
		}
		var target [unix.PathMax]byte
		size, err := unix.Readlinkat(found.folder, found.name, target[:])
		if err != nil {
			return found, nil //nolint:nilerr // It is no link, or is not there yet.
		}
		path = string(target[:size])
		if !strings.HasPrefix(path, "/") {
			path = strings.TrimSuffix(found.path, found.name) + path
		}
	}
	return place{}, unix.ELOOP
}

// objectAt is [caller.object] for an argument with the AT_ flags of its call.
func (c caller) objectAt(a argument, follow bool, flags uint64) (place, error) {
	path, err := c.absolute(a, flags&unix.AT_EMPTY_PATH != 0)
	if err != nil {
		return place{}, err
	}
	return c.object(path, follow)
}

func isFolderItself(name string) bool { return name == "" || name == "." || name == ".." }

// masked returns the mode to create a file with, so that it gets what the caller's umask would leave.
func (c caller) masked(mode uint64) uint32 {
	const permissions, strictest = 0o7777, 0o077
	status, _ := os.ReadFile(c.proc("status"))
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	digits, _, _ := strings.Cut(rest, "\n")
	mask, err := strconv.ParseUint(digits, 8, 32)
	if err != nil {
		mask = strictest
	}
	if c.ownUmask {
		// The kernel then also knows to leave it out under a default ACL.
		unix.Umask(int(mask))
		mask = 0
	}
	return uint32(mode & permissions &^ mask)
}
