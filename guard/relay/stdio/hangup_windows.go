package stdio

import "os"

// ReaderClosed always returns false, because on Windows only a write can detect a closed pipe.
func ReaderClosed(*os.File) bool { return false }
