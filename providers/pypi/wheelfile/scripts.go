package wheelfile

import (
	"fmt"
	"strings"

	"mcpm/providers/pypi/pkgname"
)

// Scripts maps the name of each console script to the function that it calls, as "module:function".
type Scripts map[string]string

// ParseScripts reads a wheel's entry_points.txt. It rejects a script whose name is a path, and skips other scripts
// that mcpm could not start.
func ParseScripts(text string) (Scripts, error) {
	found, section := Scripts{}, ""
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		name, value, isEntry := strings.Cut(line, "=")
		switch {
		case strings.HasPrefix(line, "["):
			section = strings.Trim(line, "[] \t")
		case !isEntry || line[0] == '#' || line[0] == ';' || !strings.HasSuffix(section, "_scripts"):
		case strings.ContainsAny(name, `/\`):
			return nil, fmt.Errorf("the script %.80q leads out of its folder", strings.TrimSpace(name))
		case section == "console_scripts":
			withoutExtras, _, _ := strings.Cut(value, "[")
			name, reference := strings.TrimSpace(name), strings.Join(strings.Fields(withoutExtras), "")
			if IsScript(name, reference) {
				found[name] = reference
			}
		}
	}
	return found, nil
}

// IsScript reports whether name and reference, as "module:function", make a console script that mcpm can start.
func IsScript(name, reference string) bool {
	module, function, _ := strings.Cut(reference, ":")
	return pkgname.IsName(name) && isDottedName(module) && isDottedName(function)
}

func isDottedName(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if !pkgname.MadeOf(part, pkgname.Alphanumerics+"_") {
			return false
		}
	}
	return true
}

// Bins returns the scripts in the form of a pin's Bins field. That field holds paths, so "module:function" becomes
// "module/function".
func (s Scripts) Bins() map[string]string {
	bins := make(map[string]string, len(s))
	for name, reference := range s {
		bins[name] = strings.Replace(reference, ":", "/", 1)
	}
	return bins
}
