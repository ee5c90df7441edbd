package disk

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Lock takes a file lock that excludes all other mcpm processes. The system releases the lock if its holder dies. If
// Lock has to wait for more than a moment, it calls onWait once.
func Lock(ctx context.Context, path string, onWait func()) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), Private.Dir); err != nil {
		return nil, err
	}
	type result struct {
		file *lockedfile.File
		err  error
	}
	acquired := make(chan result)
	go func() {
		file, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, Private.File)
		select {
		case acquired <- result{file, err}:
		case <-ctx.Done():
			if err == nil {
				_ = file.Close()
			}
		}
	}()
	const quietWait = 200 * time.Millisecond
	notifyTimer := time.After(quietWait)
	for {
		select {
		case <-notifyTimer:
			onWait()
		case <-ctx.Done():
			return nil, ctx.Err()
		case got := <-acquired:
			if got.err != nil {
				return nil, got.err
			}
			return func() { _ = got.file.Close() }, nil
		}
	}
}
