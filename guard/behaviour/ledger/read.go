package ledger

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
)

// readBufferSize is larger than any valid line.
const readBufferSize = 256 << 10

// Read yields the rows in a folder in the order in which they were written, which is roughly the order in which the
// calls ended. It skips damaged lines, and stops after yielding an error.
//
// The row and its slices are reused for the next row. Its Source and its strings may be kept.
func Read(dir string) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		numbers, err := listSegments(dir)
		d := &decoder{sources: map[string]*Source{}}
		for more := true; more && err == nil && len(numbers) > 0; numbers = numbers[1:] {
			more, err = d.readSegment(segmentPath(dir, numbers[0]), yield)
		}
		if err != nil {
			yield(nil, fmt.Errorf("cannot read the ledger of calls: %w", err))
		}
	}
}

// readSegment yields the rows of one file. more is false if yield has asked to stop, or on an error.
func (d *decoder) readSegment(path string, yield func(*Row, error) bool) (more bool, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil // A writer has just deleted this segment.
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	if err := checkHeader(file); err != nil {
		return false, err
	}
	for lines := bufio.NewReaderSize(file, readBufferSize); ; {
		switch line, err := lines.ReadSlice('\n'); {
		case err == nil:
			if d.decode(line[:len(line)-1]) && !yield(&d.row, nil) {
				return false, nil
			}
		case errors.Is(err, io.EOF):
			return true, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return false, err
		}
	}
}
