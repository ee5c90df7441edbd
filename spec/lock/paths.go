package lock

import (
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/stack"
)

const maxFileName = 128

// checkPaths reports each invalid path. A lock is untrusted, and mcpm opens and runs the paths in it. format is the
// message, with a %q for the path.
func (r *reader) checkPaths(rng hcl.Range, paths iter.Seq[string], valid func(string) bool, format string) {
	for _, name := range slices.Sorted(paths) {
		if !valid(name) {
			r.fail(rng, fmt.Sprintf(format, name))
		}
	}
}

// isFileName reports whether name is a plain, non-hidden file name on every platform.
func isFileName(name string) bool {
	const portable = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return name != "" && len(name) <= maxFileName && strings.Trim(name, portable) == "" &&
		strings.Trim(name, ".") == name && !stack.IsDeviceName(name)
}

// staysInside reports whether a relative path stays below its folder on every platform.
func staysInside(name string) bool {
	name = path.Clean(name)
	return name != "." && fs.ValidPath(name) && !strings.ContainsAny(name, "\\:\x00")
}
