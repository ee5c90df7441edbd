package relay

import "os"

// lostItsReader cannot tell on Windows, where it takes a write to find out.
func lostItsReader(*os.File) bool { return false }
