package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// ErrChanged says that someone wrote a file after it was last looked at. Their content is in place.
var ErrChanged = errors.New("another program has written it")

// asidePath holds what a file's name led to, while that is compared with what was expected.
func asidePath(path, tag string) string { return StagedPath(path, tag+"-aside") }

// Replace puts what was staged in the place of the file that seen shows.
//
// A rename would wipe out a write that came after the last look, however short
// ago that was. So the two files are exchanged, and the look is taken afterwards.
func Replace(seen Snapshot, tag string) error {
	if err := checkpoint("rename", seen.Path); err != nil {
		return err
	}
	// A staged file that is still there after a crash was never in place, so it gives up that name first.
	aside := asidePath(seen.Path, tag)
	if err := os.Rename(StagedPath(seen.Path, tag), aside); err != nil {
		return err
	}
	if seen.Exists && hasOtherNames(seen.info) {
		return settleNames(aside, overwrite(seen, aside, tag))
	}
	move := exchange
	if !seen.Exists {
		move = renameIfFree
	}
	err := move(aside, seen.Path)
	switch {
	case errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		err = ErrChanged
	case errors.Is(err, syscall.EBUSY):
		err = overwrite(seen, aside, tag)
	case err != nil:
		// Windows and some network drives have only this.
		err = os.Rename(aside, seen.Path)
	case seen.Exists && !seen.isAt(aside):
		err = exchange(aside, seen.Path)
		if err == nil {
			err = ErrChanged
		}
	}
	return settleNames(aside, err)
}

// Withdraw is [Replace] with no file.
func Withdraw(seen Snapshot, tag string) error {
	if err := checkpoint("remove", seen.Path); err != nil {
		return err
	}
	aside := asidePath(seen.Path, tag)
	err := os.Rename(seen.Path, aside)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrChanged
	} else if err == nil && !seen.isAt(aside) {
		err = os.Rename(aside, seen.Path)
		if err == nil {
			err = ErrChanged
		}
	}
	return settleNames(aside, err)
}

func settleNames(aside string, outcome error) error {
	if !Exists(aside) {
		syncDir(aside)
	} else if err := Remove(aside); err != nil {
		return err
	}
	return outcome
}

// isAt leaves out the time of change, which a rename moves.
func (s Snapshot) isAt(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && os.SameFile(info, s.info) && info.Size() == s.info.Size() &&
		info.ModTime().Equal(s.info.ModTime())
}

// Unstage removes whatever [Stage], [Replace] and [Withdraw] have left beside a file.
func Unstage(path, tag string) error {
	return errors.Join(mendOverwrite(path, tag), Remove(asidePath(path, tag)), Remove(StagedPath(path, tag)))
}
