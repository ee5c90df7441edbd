package broker

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"mcpm/guard/broker/mask"
	"mcpm/spec/lazy"
)

var errEncoding = errors.New("the reply has an encoding that mcpm did not ask for, and cannot search for the secret")

var (
	charset = lazy.Regexp(`(?i)charset\s*=\s*["']?([^\s"';,]+)`)
	// asciiCharset matches the character sets that spell a value as ASCII does, unlike UTF-16, UTF-7 and EBCDIC.
	asciiCharset = lazy.Regexp(`(?i)^(utf[-_]?8|(us-)?ascii|binary|iso[-_]?(8859|2022)|latin|` +
		`(windows|cp)-?(125|874|9)|koi8|s(hift)?[-_]?jis|windows-31j|euc|gb|big5|ks_c|tis-620)`)
)

// bodyBuffers is the memory for copying one body.
type bodyBuffers struct {
	piece  [128 << 10]byte
	stream mask.Stream
}

var spareBuffers = sync.Pool{New: func() any { return new(bodyBuffers) }}

// passReply passes a host's reply on, with the secrets' values hidden. It returns an error only if it has written
// nothing.
func (p *Proxy) passReply(w http.ResponseWriter, request *http.Request, reply *http.Response) error {
	if reply.StatusCode == http.StatusSwitchingProtocols {
		return p.passWebSocket(w, request, reply)
	}
	header := withoutHopHeaders(reply.Header)
	delete(header, "Alt-Svc") // The server could not reach the host in another way.
	encoding := strings.ToLower(strings.Join(header["Content-Encoding"], ","))
	switch {
	case !isSearchable(reply):
		return errEncoding
	case encoding == "gzip":
		delete(header, "Content-Encoding")
		delete(header, "Content-Length")
	case encoding != "" && encoding != "identity":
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

// isSearchable reports whether a secret's value would be found in a reply. It is false for the encodings, character
// sets and partial replies that a server could ask for in order to hide the value from the search.
func isSearchable(reply *http.Response) bool {
	// A reply with gRPC's framing may name an encoding, since each of its messages says whether it is compressed.
	for _, name := range []string{"Grpc-Encoding", "Connect-Content-Encoding"} {
		if encoding := reply.Header.Get(name); encoding != "" && encoding != "identity" && !hasGRPCFraming(reply) {
			return false
		}
	}
	for _, named := range charset().FindAllStringSubmatch(strings.Join(reply.Header["Content-Type"], ","), -1) {
		if !asciiCharset().MatchString(named[1]) {
			return false
		}
	}
	// A part of a text, or its difference from another, can hold a part of a value.
	return reply.StatusCode != http.StatusPartialContent && reply.StatusCode != http.StatusIMUsed
}

// copyHeader copies each field with the secrets' values hidden, and puts prefix before its name. It leaves out a header
// whose name contains a secret's value.
func (p *Proxy) copyHeader(to, from http.Header, prefix string) {
	forms := p.maskedForms()
	for name, fields := range from {
		if forms.Text(name) != name {
			continue
		}
		for _, field := range fields {
			to[prefix+name] = append(to[prefix+name], forms.Text(field))
		}
	}
}

func (p *Proxy) passBody(w flushingWriter, reply *http.Response, isCompressed bool) (err error) {
	// Send the headers of a stream now, since its first piece may come much later.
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
	if hasGRPCFraming(reply) {
		return p.copyMasked(w, body, new(grpcFraming).endsMessage)
	}
	return p.copyMasked(w, body, func([]byte) (bool, error) { return false, nil })
}

// copyMasked copies a body with the secrets' values hidden. The end of a piece is held back if a value could continue
// in the next piece, unless endsText reports that the piece ends a message.
func (p *Proxy) copyMasked(w io.Writer, r io.Reader, endsText func(piece []byte) (bool, error)) error {
	buffers := spareBuffers.Get().(*bodyBuffers)
	defer spareBuffers.Put(buffers)
	piece, stream := &buffers.piece, &buffers.stream
	stream.Reset()
	for {
		size, readErr := r.Read(piece[:])
		isEnd, err := endsText(piece[:size])
		if err != nil {
			return err
		}
		if safe := stream.Next(p.maskedForms(), piece[:size], isEnd || readErr == io.EOF); len(safe) > 0 {
			if _, err := w.Write(safe); err != nil {
				return err
			}
		}
		if readErr == io.EOF {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

// flushingWriter sends each piece at once.
type flushingWriter struct{ http.ResponseWriter }

func (w flushingWriter) Write(piece []byte) (int, error) {
	size, err := w.ResponseWriter.Write(piece)
	return size, errors.Join(err, http.NewResponseController(w.ResponseWriter).Flush())
}
