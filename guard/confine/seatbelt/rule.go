package seatbelt

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpm/spec/remedy"
)

// action is a verdict on some operations.
type action string

const (
	allowStat action = "allow file-read-metadata"
	allowRead action = "allow file-read*"
	allowAll  action = "allow file-read* file-write*"
	denyMove  action = "deny file-write-create file-write-unlink"
	denyWrite action = "deny file-write*"
	denyAll   action = "deny file-read* file-write*"
)

// reach is how much of a path a rule takes in.
type reach string

const (
	literal reach = "literal"
	subpath reach = "subpath"
	// prefix takes in every path that starts with the same characters.
	prefix reach = "prefix"
)

type rule struct {
	action action
	reach  reach
	path   string
}

func rules(a action, r reach, paths []string) []rule {
	all := make([]rule, len(paths))
	for i, name := range paths {
		all[i] = rule{a, r, name}
	}
	return all
}

func (r rule) covers(name string) bool {
	return contains(r.path, name) || r.reach == prefix && strings.HasPrefix(name, r.path)
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// text refuses a path that could be read as anything but itself, or that would match nothing.
func (r rule) text() (string, error) {
	whole := r.path
	if r.reach == prefix {
		whole += "name"
	}
	if !path.IsAbs(whole) || path.Clean(whole) != whole || !utf8.ValidString(whole) ||
		strings.ContainsFunc(whole, unicode.IsControl) {
		return "", remedy.With(fmt.Errorf("the path %q cannot go in a sandbox profile", r.path),
			"Use a plain absolute path, in UTF-8 and with no control characters")
	}
	return fmt.Sprintf("(%s (%s \"%s\"))\n", r.action, r.reach, escaper.Replace(r.path)), nil
}
