package disk

import "errors"

func exchange(_, _ string) error { return errors.ErrUnsupported }

func renameNoReplace(_, _ string) error { return errors.ErrUnsupported }
