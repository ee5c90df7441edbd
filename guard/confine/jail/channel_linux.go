package jail

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// helperName is the argv[0] that makes this executable act as the helper.
const helperName = "mcpm-sandbox"

// These are the extra file descriptors that the helper is started with.
const (
	channelFD   = 3 + iota // This is the [channel] for signals and progress.
	planFD                 // This supplies the [Plan].
	clientFD               // This becomes readable when the client exits.
	listenersFD            // This is the [channel] for [Helper.Listen].
)

// tag is the first byte of a message from the helper.
type tag byte

const (
	tagFile    tag = iota // The message carries a file descriptor.
	tagStarted            // The program has started.
	tagFailed             // The rest of the message is the error.
)

// channel is one end of the socket pair between the helper and its parent. The parent sends signals, one per byte,
// and closing its end means SIGKILL.
type channel int

func (c channel) send(kind tag, text string, files ...int) error {
	var rights []byte
	if len(files) > 0 {
		rights = unix.UnixRights(files...)
	}
	return unix.Sendmsg(int(c), append([]byte{byte(kind)}, text...), rights, nil, unix.MSG_NOSIGNAL)
}

// sendFile passes a file descriptor to the other end, and closes it here.
func (c channel) sendFile(fd int) error {
	defer closeFD(fd)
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

// receiveSignals delivers the signals that the parent sends, and SIGKILL once the parent is gone.
func (c channel) receiveSignals(signals chan<- syscall.Signal) {
	for {
		message, _, err := c.receive()
		if err != nil {
			signals <- unix.SIGKILL
			return
		}
		signals <- syscall.Signal(message[0])
	}
}

// closeFD closes a descriptor that has no unwritten data, so an error can be ignored.
func closeFD(fd int) { _ = unix.Close(fd) }
