package seatbelt

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpm/spec/remedy"
)

// action allows or denies a set of operations.
type action string

const (
	allowStat    action = "allow file-read-metadata"
	allowRead    action = "allow file-read*"
	allowAll     action = "allow file-read* file-write*"
	allowDevice  action = "allow file-read* file-write* file-ioctl"
	allowConnect action = "allow network-outbound"
	allowListen  action = "allow network-bind network-inbound"
	denyUnlink   action = "deny file-write-unlink"
	denyMove     action = "deny file-write-create file-write-unlink"
	denyWrite    action = "deny file-write*"
	denyAll      action = "deny file-read* file-write*"
)

// matcher is a filter that compares a rule's path, which takes the place of %s, with the path of a file or socket.
type matcher string

const (
	literal matcher = `(literal %s)`
	subpath matcher = `(subpath %s)`
	// prefix matches every path that starts with the same characters.
	prefix          matcher = `(prefix %s)`
	literalFolder   matcher = `(require-all (vnode-type DIRECTORY) (literal %s))`
	localSocketsIn  matcher = `(local unix-socket (subpath %s))`
	remoteSocketsIn matcher = `(remote unix-socket (subpath %s))`
	remoteSocket    matcher = `(remote unix-socket (literal %s))`
)

type rule struct {
	action  action
	matcher matcher
	path    string
}

// rules returns one rule for each path.
func rules(a action, m matcher, paths []string) []rule {
	all := make([]rule, len(paths))
	for i, name := range paths {
		all[i] = rule{a, m, name}
	}
	return all
}

func (r rule) covers(name string) bool {
	return contains(r.path, name) || r.matcher == prefix && strings.HasPrefix(name, r.path)
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// text formats a rule. It refuses a path that the profile's parser could misread, or that could never match.
func (r rule) text() (string, error) {
	fullPath := r.path
	if r.matcher == prefix {
		fullPath += "name" // A prefix such as "/home/." is checked as the start of a longer path.
	}
	if !path.IsAbs(fullPath) || path.Clean(fullPath) != fullPath || !utf8.ValidString(fullPath) ||
		strings.ContainsFunc(fullPath, unicode.IsControl) {
		return "", remedy.With(fmt.Errorf("the path %q cannot go in a sandbox profile", r.path),
			"Use a plain absolute path, in UTF-8 and with no control characters")
	}
	return fmt.Sprintf("(%s "+string(r.matcher)+")\n", r.action, `"`+escaper.Replace(r.path)+`"`), nil
}
