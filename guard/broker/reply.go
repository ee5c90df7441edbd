package broker

import (
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"mcpm/guard/broker/mask"
)

var errEncoding = errors.New("the reply has an encoding that mcpm did not ask for, and cannot search for the secret")

const pieceSize = 32 << 10

var pieces = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// passReply passes a host's reply on, with the values masked. It returns an error only if it has written nothing.
func (p *Proxy) passReply(w http.ResponseWriter, request *http.Request, reply *http.Response) error {
	if reply.StatusCode == http.StatusSwitchingProtocols {
		return p.passWebSocket(w, request, reply)
	}
	header := withoutHopHeaders(reply.Header)
	delete(header, "Alt-Svc") // The server could not reach the host in another way.
	encoding := strings.ToLower(strings.Join(header["Content-Encoding"], ","))
	switch {
	case encoding == "gzip":
		delete(header, "Content-Encoding")
		delete(header, "Content-Length")
	// A part of a text can hold a part of a value.
	case encoding != "" && encoding != "identity", reply.StatusCode == http.StatusPartialContent:
		return errEncoding
	}
	w.Header()["Content-Type"], w.Header()["Date"] = nil, nil // Otherwise net/http adds its own.
	p.copyHeader(w.Header(), header, "")
	w.WriteHeader(reply.StatusCode)
	if err := p.passBody(flushingWriter{w}, reply, encoding == "gzip"); err != nil {
		panic(http.ErrAbortHandler) // The server must not take a broken reply for a whole one.
	}
	p.copyHeader(w.Header(), reply.Trailer, http.TrailerPrefix)
	return nil
}

func (p *Proxy) copyHeader(to, from http.Header, prefix string) {
	forms := p.masked()
	for name, fields := range from {
		// A header's name has lost its case.
		if lower := strings.ToLower(name); forms.Text(lower) != lower {
			continue
		}
		for _, field := range fields {
			to[prefix+name] = append(to[prefix+name], forms.Text(field))
		}
	}
}

func (p *Proxy) passBody(w flushingWriter, reply *http.Response, isCompressed bool) (err error) {
	// The first piece of a stream may be a long time coming.
	if reply.ContentLength < 0 {
		if _, err := w.Write(nil); err != nil {
			return err
		}
	}
	body := io.Reader(reply.Body)
	if isCompressed {
		if body, err = gzip.NewReader(body); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	if kind, _, _ := strings.Cut(reply.Header.Get("Content-Type"), "+"); kind == "application/grpc" {
		return p.copyGRPC(w, body)
	}
	return p.copyMasked(w, body)
}

// copyMasked copies one whole text.
func (p *Proxy) copyMasked(w io.Writer, r io.Reader) error {
	piece := pieces.Get().(*[pieceSize]byte)
	defer pieces.Put(piece)
	var stream mask.Stream
	for {
		size, readErr := r.Read(piece[:])
		isLast := readErr == io.EOF
		if safe := stream.Next(p.masked(), piece[:size], isLast); len(safe) > 0 {
			if _, err := w.Write(safe); err != nil {
				return err
			}
		}
		if isLast {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

// copyGRPC masks each message by itself, since the end of one must not wait for the next.
func (p *Proxy) copyGRPC(w io.Writer, r io.Reader) error {
	for {
		var prefix [5]byte
		switch _, err := io.ReadFull(r, prefix[:]); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case prefix[0] != 0: // The message is compressed.
			return errEncoding
		}
		if _, err := w.Write(prefix[:]); err != nil {
			return err
		}
		if err := p.copyMasked(w, io.LimitReader(r, int64(binary.BigEndian.Uint32(prefix[1:])))); err != nil {
			return err
		}
	}
}

// flushingWriter sends each piece at once.
type flushingWriter struct{ http.ResponseWriter }

func (w flushingWriter) Write(piece []byte) (int, error) {
	size, err := w.ResponseWriter.Write(piece)
	return size, errors.Join(err, http.NewResponseController(w.ResponseWriter).Flush())
}
