package broker

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net/http"

	"golang.org/x/net/http/httpguts"

	"mcpm/guard/broker/mask"
)

// These are the parts of the first two bytes of a WebSocket frame, as in RFC 6455, section 5.2.
const (
	finalBit, extensionBits, controlBit, opcodeBits = 0x80, 0x70, 0x08, 0x0f
	maskedBit, lengthBits                           = 0x80, 0x7f
	lengthIn2Bytes, lengthIn8Bytes                  = 126, 127
)

// maxFramePiece is the size of the largest frame that is passed on whole.
const maxFramePiece = 1 << 20

func isWebSocket(header http.Header) bool {
	return httpguts.HeaderValuesContainsToken(header["Connection"], "upgrade") &&
		httpguts.HeaderValuesContainsToken(header["Upgrade"], "websocket")
}

// setWebSocket sets the headers that ask for, or accept, a WebSocket.
func setWebSocket(header http.Header) {
	header.Set("Connection", "Upgrade")
	header.Set("Upgrade", "websocket")
}

// passWebSocket joins the server to a host that has accepted a WebSocket, until either hangs up.
func (p *Proxy) passWebSocket(w http.ResponseWriter, request *http.Request, reply *http.Response) error {
	outside, isOpen := reply.Body.(io.ReadWriteCloser)
	if !isOpen || !isWebSocket(request.Header) || !isWebSocket(reply.Header) {
		return errEncoding
	}
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer func() { _ = inside.Close() }()
	header := http.Header{}
	p.copyHeader(header, withoutHopHeaders(reply.Header), "")
	setWebSocket(header)
	// From here on, an error means that one side has hung up or broken the protocol, which ends the connection.
	_, _ = buffered.WriteString("HTTP/1.1 101 Switching Protocols\r\n")
	_ = header.Write(buffered)
	_, _ = buffered.WriteString("\r\n")
	_ = buffered.Flush()
	go func() {
		_, _ = io.Copy(outside, buffered.Reader)
		_ = outside.Close()
	}()
	_ = p.copyFrames(buffered.Writer, bufio.NewReader(outside))
	return nil
}

// copyFrames copies the messages from a host, and hides the secrets' values in them. A value can span the frames of a
// message, so their sizes may change.
func (p *Proxy) copyFrames(w *bufio.Writer, r *bufio.Reader) error {
	var message mask.Stream
	for {
		first, left, err := readFrameHeader(r)
		if err != nil {
			return err
		}
		stream := &message
		if first&controlBit != 0 {
			stream = new(mask.Stream) // A ping may come in the middle of a message.
		}
		// A long frame is passed on in several, of which all but the first have the opcode 0, for a continuation.
		for opcode, more := first&opcodeBits, true; more; opcode = 0 {
			piece := make([]byte, min(left, maxFramePiece))
			if _, err := io.ReadFull(r, piece); err != nil {
				return err
			}
			left -= uint64(len(piece))
			more = left > 0
			isLast := !more && first&finalBit != 0
			if err := writeFrame(w, opcode, isLast, stream.Next(p.maskedForms(), piece, isLast)); err != nil {
				return err
			}
		}
	}
}

// readFrameHeader returns the first byte of a frame, which has its flags and opcode, and the length of its payload.
func readFrameHeader(r io.Reader) (first byte, length uint64, err error) {
	var start [2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return 0, 0, err
	}
	if start[0]&extensionBits != 0 || start[1]&maskedBit != 0 {
		return 0, 0, errors.New("the frame is compressed or scrambled")
	}
	var long [8]byte
	switch short := start[1] & lengthBits; short {
	case lengthIn2Bytes:
		_, err = io.ReadFull(r, long[6:])
	case lengthIn8Bytes:
		_, err = io.ReadFull(r, long[:])
	default:
		long[7] = short
	}
	return start[0], binary.BigEndian.Uint64(long[:]), err
}

func writeFrame(w *bufio.Writer, opcode byte, isFinal bool, payload []byte) error {
	header := []byte{opcode}
	if isFinal {
		header[0] |= finalBit
	}
	switch length := len(payload); {
	case length < lengthIn2Bytes:
		header = append(header, byte(length))
	case length <= math.MaxUint16:
		header = binary.BigEndian.AppendUint16(append(header, lengthIn2Bytes), uint16(length))
	default:
		header = binary.BigEndian.AppendUint64(append(header, lengthIn8Bytes), uint64(length))
	}
	_, _ = w.Write(header) // Flush returns the error.
	_, _ = w.Write(payload)
	return w.Flush()
}
