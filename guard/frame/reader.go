package frame

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// readSize is large enough for most frames, which then need no copying.
const readSize = 192 << 10

// TooLongError reports a line that is longer than [MaxSize]. The reader can continue with the next line.
type TooLongError struct{ Messages []PartialMessage }

func (*TooLongError) Error() string { return fmt.Sprintf("it is longer than %d MiB", MaxSize>>20) }

// Reader reads lines into buffers that it reuses.
type Reader struct {
	in *bufio.Reader
	// long holds the current line if it is longer than readSize, and texts holds the decoded strings of its index.
	long, texts largeBuffer
	// shortTexts is used instead of texts for lines of up to readSize bytes, so that they do not keep a large buffer in
	// use.
	shortTexts []byte
}

// NewReader returns a Reader that reads from in.
func NewReader(in io.Reader) *Reader { return &Reader{in: bufio.NewReaderSize(in, readSize)} }

// Next returns the next line, including its line feed if it has one. The line is valid until the next call. The
// error is a [*TooLongError], io.EOF or a read error.
func (r *Reader) Next() ([]byte, error) {
	r.long.markIdle()
	r.texts.markIdle()
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line, err = r.readLongLine(line)
	}
	if len(line) > 0 {
		return line, nil
	}
	return nil, err
}

// Parse is like the function [Parse], and also indexes the line. The index is valid until the next call of Next or
// Parse.
func (r *Reader) Parse(line []byte) (Value, Index, error) {
	p := parser{minLength: minIndexed}
	switch {
	case len(line) < minIndexed || bytes.IndexByte(line, '\\') < 0:
	case len(line) <= readSize:
		r.shortTexts = slices.Grow(r.shortTexts, len(line))
		p.texts = r.shortTexts[:len(line)]
	default:
		r.texts.reserve(len(line))
		p.texts = r.texts.data[:len(line)]
	}
	value, err := p.parse(line)
	return value, p.index, err
}

// readLongLine collects a line that does not fit the read buffer. piece is its start.
func (r *Reader) readLongLine(piece []byte) ([]byte, error) {
	for err := bufio.ErrBufferFull; ; piece, err = r.in.ReadSlice('\n') {
		size := len(r.long.data) + len(piece)
		// The line may exceed MaxSize only by its line feed, and err is nil only if it has one.
		if size > MaxSize+1 || size > MaxSize && err != nil {
			return nil, r.skipLongLine(piece, err)
		}
		r.long.reserve(size)
		r.long.data = append(r.long.data, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return r.long.data, err
		}
	}
}

// skipLongLine discards the rest of an oversized line, and returns a [*TooLongError] with the ids that it contained.
func (r *Reader) skipLongLine(piece []byte, err error) error {
	var s partialScanner
	s.read(r.long.data)
	r.long.markIdle()
	for s.read(piece); errors.Is(err, bufio.ErrBufferFull); s.read(piece) {
		piece, err = r.in.ReadSlice('\n')
	}
	return &TooLongError{Messages: s.finish()}
}
