package wheelfile

import (
	"fmt"
	"maps"
	"strings"

	"mcpm/providers/pypi/pkgname"
)

// Scripts maps the name of each console script to the function that it calls, as "module:function", or to
// [FileScript].
type Scripts map[string]string

// FileScript stands for a script that is a file in the wheel's .data/scripts folder, and not an entry point.
const FileScript = "(file)"

// addFile adds the script at a path of the wheel, if there is one. It drops .exe, so that the name is the same on every
// platform. An entry point of the same name takes precedence.
func (s Scripts) addFile(path string) {
	folder, name, _ := strings.Cut(path, "/scripts/")
	name = strings.TrimSuffix(name, ".exe")
	if strings.HasSuffix(folder, ".data") && !strings.Contains(folder, "/") && pkgname.IsName(name) && s[name] == "" {
		s[name] = FileScript
	}
}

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
			if reference != FileScript && IsScript(name, reference) {
				found[name] = reference
			}
		}
	}
	return found, nil
}

// IsScript reports whether name and reference make a console script that mcpm can start.
func IsScript(name, reference string) bool {
	module, function, _ := strings.Cut(reference, ":")
	return pkgname.IsName(name) && (reference == FileScript || isDottedName(module) && isDottedName(function))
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

// Confirm compares s, the scripts of one wheel, with the locked scripts, and returns those that both have. Script files
// may differ between the wheels of a release. ok is false if the entry points differ, or if no script is left.
func (s Scripts) Confirm(locked Scripts) (common Scripts, ok bool) {
	common = maps.Clone(s)
	maps.DeleteFunc(common, func(name, reference string) bool { return reference == FileScript && locked[name] == "" })
	expected := maps.Clone(locked)
	maps.DeleteFunc(expected, func(name, reference string) bool { return reference == FileScript && s[name] == "" })
	return common, len(common) > 0 && maps.Equal(common, expected)
}
