package frame

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// readSize holds most frames whole, and they are then never copied.
const readSize = 192 << 10

// TooLongError stands for a line over [MaxSize]. Reading can go on after it.
type TooLongError struct{ Sketches []Sketch }

func (*TooLongError) Error() string { return fmt.Sprintf("it is longer than %d MiB", MaxSize>>20) }

// Reader reads lines into memory that it reuses.
type Reader struct {
	in *bufio.Reader
	// long holds the last line, if that was over readSize, and texts what its index leads to.
	long, texts room
	// shortTexts stands in for texts with other lines, which should not keep that much memory in use.
	shortTexts []byte
}

// NewReader returns a reader of the lines of in.
func NewReader(in io.Reader) *Reader { return &Reader{in: bufio.NewReaderSize(in, readSize)} }

// Next returns a line with its line feed, which the last may lack. It is valid
// until the next call. The error is a [*TooLongError], io.EOF or that of reading.
func (r *Reader) Next() ([]byte, error) {
	r.long.setAside()
	r.texts.setAside()
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line, err = r.gather(line)
	}
	if len(line) > 0 {
		return line, nil
	}
	return nil, err
}

// Parse is [Parse] that also indexes the line. The index is valid until the reader's next call.
func (r *Reader) Parse(line []byte) (Value, Index, error) {
	p := parser{shortest: minIndexed}
	switch {
	case len(line) < minIndexed || bytes.IndexByte(line, '\\') < 0:
	case len(line) <= readSize:
		r.shortTexts = slices.Grow(r.shortTexts, len(line))
		p.texts = r.shortTexts[:len(line)]
	default:
		r.texts.reserve(len(line))
		p.texts = r.texts.held[:len(line)]
	}
	value, err := p.parse(line)
	return value, p.index, err
}

func (r *Reader) gather(piece []byte) ([]byte, error) {
	for err := bufio.ErrBufferFull; ; piece, err = r.in.ReadSlice('\n') {
		size := len(r.long.held) + len(piece)
		if size > MaxSize+1 || size > MaxSize && err != nil {
			return nil, r.skip(piece, err)
		}
		r.long.reserve(size)
		r.long.held = append(r.long.held, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return r.long.held, err
		}
	}
}

func (r *Reader) skip(piece []byte, err error) error {
	var s sketcher
	s.read(r.long.held)
	r.long.setAside()
	for s.read(piece); errors.Is(err, bufio.ErrBufferFull); s.read(piece) {
		piece, err = r.in.ReadSlice('\n')
	}
	return &TooLongError{Sketches: s.finish()}
}
