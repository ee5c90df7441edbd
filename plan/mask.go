package plan

import (
	"net/url"
	"slices"
	"strings"

	"mcpm/providers/clients"
	"mcpm/spec/credential"
)

// mask hides each value of an entry that is not in one of mcpm's own. What is
// left is its outline: the program, the names of options and keys, the domain.
func mask(entry clients.Entry, own ...clients.Entry) clients.Entry {
	known := map[string]bool{"": true}
	for _, ours := range own {
		for _, value := range slices.Concat([]string{ours.Command, ours.URL}, ours.Args) {
			known[value] = true
		}
		for _, values := range []map[string]string{ours.Env, ours.Headers} {
			for _, value := range values {
				known[value] = true
			}
		}
	}
	hide := func(value string, harmless bool) string {
		if known[value] || harmless {
			return value
		}
		return credential.Hidden
	}
	hideValues := func(values map[string]string) map[string]string {
		hidden := make(map[string]string, len(values))
		for key, value := range values {
			hidden[key] = hide(value, false)
		}
		return hidden
	}

	masked := entry
	masked.Command = hide(entry.Command, !strings.ContainsAny(entry.Command, " \t\n=@"))
	masked.Args = nil
	for _, arg := range entry.Args {
		masked.Args = append(masked.Args, hide(arg, isOptionName(arg)))
	}
	masked.Env, masked.Headers, masked.Cwd = hideValues(entry.Env), hideValues(entry.Headers), hide(entry.Cwd, false)
	masked.URL = hide(entry.URL, false)
	if masked.URL == credential.Hidden {
		if parsed, err := url.Parse(entry.URL); err == nil && parsed.Host != "" {
			masked.URL = parsed.Scheme + "://" + domain(parsed.Host) + "/" + credential.Hidden
		}
	}
	return masked
}

// domain drops the labels before the last two: some hosted endpoints keep their key there.
func domain(host string) string {
	labels := strings.Split(host, ".")
	if len(labels) <= 2 {
		return host
	}
	return credential.Hidden + "." + strings.Join(labels[len(labels)-2:], ".")
}

// isOptionName accepts -y and --read-only, but not -pVALUE or --key=VALUE.
func isOptionName(arg string) bool {
	if name, long := strings.CutPrefix(arg, "--"); long {
		return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") == ""
	}
	return len(arg) == 2 && arg[0] == '-'
}
