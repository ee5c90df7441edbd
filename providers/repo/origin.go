package repo

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/lazy"
)

var (
	originSetting = lazy.Regexp(`(?m)^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)`)
	// remoteAddress matches both https://user@host/path.git and git@host:path.git.
	remoteAddress = lazy.Regexp(`^(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+/|[:/])/?(.+?)(?:\.git)?/?$`)
)

// Origin returns a value that the clones of one repository share, whatever protocol they were cloned with. It is "" if
// that is unknown. It is a digest, because the remote's address may hold a password.
func (r Repo) Origin() string {
	const maxLocalClones = 8
	for range maxLocalClones {
		if main, linked := r.MainCheckout(); linked {
			r.Top = main
		}
		config, _ := disk.Read(filepath.Join(r.Top, gitDir, "config")) // Without a config there is no remote.
		match := originSetting().FindSubmatch(config.Data)
		if match == nil {
			return r.Identity()
		}
		address := strings.TrimPrefix(strings.TrimSpace(string(match[1])), "file://")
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
