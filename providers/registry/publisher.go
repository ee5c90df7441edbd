package registry

import (
	"net/url"
	"path"
	"strings"
)

// IsPublishersRelease reports whether address is a file in a release of the GitHub account that owns entryName, which
// is a listing's name in the MCP registry. The registry gives the names under io.github.ACCOUNT only to that account.
func IsPublishersRelease(entryName, address string) bool {
	namespace, _, _ := strings.Cut(strings.ToLower(entryName), "/")
	account, isGitHubName := strings.CutPrefix(namespace, "io.github.")
	parsed, err := url.Parse(strings.ToLower(address))
	if !isGitHubName || err != nil || parsed.Scheme != "https" || parsed.Host != "github.com" {
		return false
	}
	// The parts are the account, the repository, "releases", and then the release and its file.
	parts := strings.Split(strings.TrimPrefix(path.Clean(parsed.Path), "/"), "/")
	return len(parts) > 3 && parts[0] == account && parts[2] == "releases"
}
