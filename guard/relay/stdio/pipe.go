package stdio

import "os"

// Pipe holds the two ends of a pipe, or the error that prevented making it.
type Pipe struct {
	R, W *os.File
	Err  error
}

// NewPipe returns the results of [os.Pipe].
func NewPipe() (p Pipe) {
	p.R, p.W, p.Err = os.Pipe()
	return p
}

// CloseAll closes files and ignores errors. A file may be nil or already closed.
func CloseAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
