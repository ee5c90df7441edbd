package repo

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/lazy"
)

// remoteAddress matches both https://user@host/path.git and git@host:path.git.
var remoteAddress = lazy.Regexp(`^(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+/|[:/])/?(.+?)(?:\.git)?/?$`)

// Origin returns a value that the clones of one repository share, whatever protocol they were cloned with. It is "" if
// that is unknown. It is a digest, because the remote's address may hold a password.
func (r Repo) Origin() string {
	// A clone of a folder on this machine has the origin of that folder. The loop follows a chain of such clones.
	const maxLocalClones = 8
	for range maxLocalClones {
		if main, linked := r.MainCheckout(); linked {
			r.Top = main
		}
		address := strings.TrimPrefix(r.Remotes()["origin"], "file://")
		if address == "" {
			return r.Identity()
		}
		if !filepath.IsAbs(address) {
			address = strings.ToLower(remoteAddress().ReplaceAllString(address, "$1/$2"))
		} else if top := filepath.Clean(strings.TrimSuffix(address, "/"+gitDir)); disk.Exists(filepath.Join(top, gitDir)) {
			r.Top = top
			continue
		}
		return fmt.Sprintf("%.16x", sha256.Sum256([]byte(address)))
	}
	return ""
}
