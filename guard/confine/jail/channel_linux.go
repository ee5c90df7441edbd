package jail

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// The helper's first argument, and the descriptors that it is started with.
const helperName = "mcpm-sandbox"

const (
	channelFD = 3 + iota
	planFD
	clientFD
)

// tag is the first byte of a message from the helper.
type tag byte

const (
	tagFile    tag = iota // with a descriptor
	tagStarted            // the program runs
	tagFailed             // with the reason
)

// channel is one end of the socket pair between the helper and its parent.
// The parent sends signals, one a byte; its end closing means SIGKILL.
type channel int

func (c channel) send(kind tag, text string, files ...int) error {
	var rights []byte
	if len(files) > 0 {
		rights = unix.UnixRights(files...)
	}
	return unix.Sendmsg(int(c), append([]byte{byte(kind)}, text...), rights, nil, unix.MSG_NOSIGNAL)
}

// handOut passes a descriptor to the other end and closes it here.
func (c channel) handOut(fd int) error {
	defer release(fd)
	return c.send(tagFile, "", fd)
}

// receive returns the next message, and the file that came with it, if any.
func (c channel) receive() ([]byte, *os.File, error) {
	message, control := make([]byte, 2*unix.PathMax), make([]byte, unix.CmsgSpace(4))
	size, controlSize, _, _, err := unix.Recvmsg(int(c), message, control, unix.MSG_CMSG_CLOEXEC)
	switch {
	case errors.Is(err, unix.EINTR):
		return c.receive()
	case err != nil:
		return nil, nil, err
	case size == 0:
		return nil, nil, io.EOF
	case controlSize == 0:
		return message[:size], nil, nil
	}
	headers, err := unix.ParseSocketControlMessage(control[:controlSize])
	if err != nil {
		return nil, nil, err
	}
	fds, err := unix.ParseUnixRights(&headers[0])
	if err != nil {
		return nil, nil, err
	}
	return message[:size], os.NewFile(uintptr(fds[0]), "sandbox"), nil
}

// relay delivers the parent's signals, and SIGKILL once the parent is gone.
func (c channel) relay(signals chan<- syscall.Signal) {
	for {
		message, _, err := c.receive()
		if err != nil {
			signals <- unix.SIGKILL
			return
		}
		signals <- syscall.Signal(message[0])
	}
}

// release closes a descriptor that has no unwritten data, so that failure means nothing.
func release(fd int) { _ = unix.Close(fd) }
