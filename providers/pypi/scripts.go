package pypi

import (
	"fmt"
	"strings"
)

// scripts maps the name of each console script to the function that it calls,
// as "module:function".
type scripts map[string]string

// parseScripts reads a wheel's entry_points.txt. It refuses a script whose name
// is a path, and passes over others that mcpm could not start.
func parseScripts(text string) (scripts, error) {
	found, section := scripts{}, ""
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
			if isScript(name, reference) {
				found[name] = reference
			}
		}
	}
	return found, nil
}

func isScript(name, reference string) bool {
	module, function, _ := strings.Cut(reference, ":")
	return isName(name) && isDotted(module) && isDotted(function)
}

func isDotted(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if !madeOf(part, alphanumerics+"_") {
			return false
		}
	}
	return true
}

// bins returns the value for a pin's Bins. Those are paths, which have no colon.
func (s scripts) bins() map[string]string {
	bins := make(map[string]string, len(s))
	for name, reference := range s {
		bins[name] = strings.Replace(reference, ":", "/", 1)
	}
	return bins
}
