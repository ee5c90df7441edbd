package confine

import (
	"os"
	"path/filepath"
	"strings"

	"mcpm/guard/confine/jail"
)

// trace returns where an absolute path leads and the links on its way. The path need not exist.
func trace(path string) (target string, links []jail.Mount) {
	const mostLinks = 40
	target = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(target, name)
		if name == "" {
			continue
		}
		text, err := os.Readlink(next)
		if err != nil || len(links) == mostLinks {
			target = next
			continue
		}
		links = append(links, jail.Mount{Kind: jail.Link, Path: next, Source: text})
		if filepath.IsAbs(text) {
			target = "/"
		}
		rest = text + "/" + rest
	}
	return target, links
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
