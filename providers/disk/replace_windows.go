package disk

import "errors"

// These atomic renames are not supported on Windows, where [ReplaceIfUnchanged] falls back to a plain rename.

func exchange(_, _ string) error { return errors.ErrUnsupported }

func renameNoReplace(_, _ string) error { return errors.ErrUnsupported }
