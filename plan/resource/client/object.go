package client

import (
	"net/url"
	"slices"
	"strings"

	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/spec/credential"
)

// Object is an entry in a client's file as plans show it.
type Object struct {
	File string `json:"file"`
	clients.Entry
}

// newObject returns the object for an entry, with any credential hidden.
func newObject(path string, entry clients.Entry) *Object {
	entry.Args, entry.URL = credential.HideArguments(entry.Args), credential.Hide("", entry.URL)
	entry.Env, entry.Headers = credential.HideValues(entry.Env), credential.HideValues(entry.Headers)
	entry.Admits = slices.Clone(entry.Admits)
	for i, item := range entry.Admits {
		entry.Admits[i].Command, entry.Admits[i].URL = credential.HideArguments(item.Command), credential.Hide("", item.URL)
	}
	return &Object{File: path, Entry: entry}
}

// FilePath implements [change.InFile].
func (o *Object) FilePath() string { return o.File }

// Describe implements [change.Object].
func (o *Object) Describe(d *change.Description) {
	d.Headline[0] = d.ShortPath(o.File)
	d.Add("on", strings.TrimSpace(o.Event+" "+o.Matcher))
	d.AddIf(o.Command != "", "command", change.QuoteAll(append([]string{o.Command}, o.Args...)))
	d.AddMap("env", "=", o.Env)
	d.Add("passes on", change.QuoteAll(o.PassEnv))
	d.Add("cwd", o.Cwd)
	d.AddEndpoint(o.URL, o.Transport, o.Headers)
	for _, item := range o.Admits {
		d.AddKeyed("admits", describeAdmission(item), "")
	}
	d.AddIf(o.Malformed, "shape", "not a valid entry")
}

// mask hides the values of an entry, since any of them may be a credential. Values that also appear in one of the
// managed entries stay visible, as do the program, the names of options and keys, and the URL's domain. managed holds
// entries that mcpm wrote or would write.
func mask(entry clients.Entry, managed ...clients.Entry) clients.Entry {
	visible := map[string]bool{"": true}
	for _, ours := range managed {
		for _, value := range slices.Concat([]string{ours.Command, ours.URL}, ours.Args) {
			visible[value] = true
		}
		for _, values := range []map[string]string{ours.Env, ours.Headers} {
			for _, value := range values {
				visible[value] = true
			}
		}
	}
	hide := func(value string) string {
		if visible[value] {
			return value
		}
		return credential.Hidden
	}
	hideValues := func(values map[string]string) map[string]string {
		hidden := make(map[string]string, len(values))
		for key, value := range values {
			hidden[key] = hide(value)
		}
		return hidden
	}

	masked := entry
	if strings.ContainsAny(entry.Command, " \t\n=@") {
		masked.Command = hide(entry.Command)
	}
	masked.Args = nil
	for _, arg := range entry.Args {
		if !isOptionName(arg) {
			arg = hide(arg)
		}
		masked.Args = append(masked.Args, arg)
	}
	masked.Env, masked.Headers, masked.Cwd = hideValues(entry.Env), hideValues(entry.Headers), hide(entry.Cwd)
	masked.URL = hide(entry.URL)
	if masked.URL == credential.Hidden {
		if parsed, err := url.Parse(entry.URL); err == nil && parsed.Host != "" {
			masked.URL = parsed.Scheme + "://" + maskSubdomains(parsed.Host) + "/" + credential.Hidden
		}
	}
	masked.Admits = slices.Clone(entry.Admits)
	for i, item := range entry.Admits {
		hasItem := func(ours clients.Entry) bool { return slices.ContainsFunc(ours.Admits, item.Equal) }
		if !slices.ContainsFunc(managed, hasItem) {
			masked.Admits[i] = maskAdmission(item)
		}
	}
	return masked
}

func maskAdmission(item clients.Admission) clients.Admission {
	item.URL = mask(clients.Entry{URL: item.URL}).URL
	if len(item.Command) > 0 && item.Command[0] != Command {
		line := mask(clients.Entry{Command: item.Command[0], Args: item.Command[1:]})
		item.Command = append([]string{line.Command}, line.Args...)
	}
	return item
}

// maskSubdomains hides all but the last two labels of a host name, since some hosted servers put a key into a
// subdomain.
func maskSubdomains(hostName string) string {
	labels := strings.Split(hostName, ".")
	if len(labels) <= 2 {
		return hostName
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
