package broker

import (
	"encoding/binary"
	"net/http"
	"strings"
)

// compressedFlag is the bit in a message's first byte that marks it as compressed.
const compressedFlag = 1

// hasGRPCFraming is true for a reply in gRPC, in binary gRPC-Web or in Connect's streaming protocol.
func hasGRPCFraming(reply *http.Response) bool {
	kind, _, _ := strings.Cut(reply.Header.Get("Content-Type"), "+")
	return kind == "application/grpc" || kind == "application/grpc-web" || kind == "application/connect"
}

// grpcFraming follows the messages of a gRPC reply. Secrets are still searched for in the reply as one text, and not
// message by message. A server that has its own bytes echoed could otherwise put the start of a message in the middle
// of a secret's value.
type grpcFraming struct {
	// prefix holds a byte of flags and a length. filled counts the bytes of prefix that have arrived.
	prefix [5]byte
	filled int
	// left is how much of the current message is still to come.
	left uint64
}

// endsMessage takes the next piece of the reply, and reports whether the piece ends exactly at the end of a message.
func (g *grpcFraming) endsMessage(piece []byte) (bool, error) {
	for len(piece) > 0 {
		if g.left > 0 {
			size := min(g.left, uint64(len(piece)))
			g.left, piece = g.left-size, piece[size:]
			continue
		}
		size := copy(g.prefix[g.filled:], piece)
		if g.filled, piece = g.filled+size, piece[size:]; g.prefix[0]&compressedFlag != 0 {
			return false, errEncoding
		}
		if g.filled == len(g.prefix) {
			g.filled, g.left = 0, uint64(binary.BigEndian.Uint32(g.prefix[1:]))
		}
	}
	return g.left == 0 && g.filled == 0, nil
}
