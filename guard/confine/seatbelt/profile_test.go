package seatbelt

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

var update = flag.Bool("update", false, "rewrite the expected profiles")

func example(readAll bool) Policy {
	return Policy{
		ReadAll:    readAll,
		Read:       []string{"/Users/u/.aws/config", "/Users/u/.kube", "/Users/u/.mcpm/store/a", "/opt/node"},
		Write:      []string{"/Users/u/work"},
		Hidden:     []string{"/Users/u/work/keys/private", "/Users/u/.aws", "/Users/u/.kube", "/Users/u/.mcpm"},
		DotFilesIn: []string{"/Users/u"},
		Protected:  []string{"/Users/u/work/.git/hooks", "/Users/u/.zshrc"},
		Private:    []string{"/Users/u/.mcpm/homes/a", "/private/tmp/t"},
		Sockets:    []string{"/Users/u/.docker/run/docker.sock"},
		Links:      []string{"/private/var/run/docker.sock"},
	}
}

func mustProfile(t rapid.TB, policy Policy) string {
	t.Helper()
	profile, err := policy.Profile()
	if err != nil {
		t.Fatal(err)
	}
	return profile
}

func TestProfileText(t *testing.T) {
	standard := example(true)
	standard.ProxyPort = 8080
	for file, policy := range map[string]Policy{"testdata/strict.sb": example(false), "testdata/standard.sb": standard} {
		got := mustProfile(t, policy)
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(file); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); with -update it becomes:\n%s", file, err, got)
		}
	}
}

// expression is an atom, a string with its escapes undone, or a list.
type expression struct {
	text string
	list []expression
}

var (
	// A quote that opens no well-formed string is a token of its own.
	token  = regexp.MustCompile(`(?s)"(?:[^"\\]|\\["\\])*"|[()"]|[^\s()"]+`)
	escape = regexp.MustCompile(`\\(.)`)
)

// parse reads a profile as S-expressions, and accepts no comment and no other syntax.
func parse(t rapid.TB, profile string) []expression {
	t.Helper()
	open := []expression{{}}
	for _, text := range token.FindAllString(profile, -1) {
		next := expression{text: text}
		switch {
		case text == "(":
			open = append(open, expression{})
			continue
		case text == ")" && len(open) > 1:
			open, next = open[:len(open)-1], open[len(open)-1]
		case len(text) > 1 && text[0] == '"':
			next.text = escape.ReplaceAllString(text[1:len(text)-1], "$1")
		case strings.ContainsAny(text, `)";#|'\`):
			t.Fatalf("unexpected token %q in the profile:\n%s", text, profile)
		}
		open[len(open)-1].list = append(open[len(open)-1].list, next)
	}
	if len(open) != 1 {
		t.Fatalf("unclosed list in the profile:\n%s", profile)
	}
	return open[0].list
}

// matches reports whether a filter covers a target. The target is a path or a name, and ends in a slash if it is a
// folder. It has no sandbox extension, like everything that the program did not make itself.
func matches(filter []expression, target string) bool {
	name := strings.TrimSuffix(target, "/")
	switch kind, argument := filter[0].text, filter[len(filter)-1]; {
	case kind == "require-all":
		return !slices.ContainsFunc(filter[1:], func(e expression) bool { return !matches(e.list, target) })
	case kind == "local" || kind == "remote":
		return argument.text == name || argument.list != nil && matches(argument.list, target)
	case kind == "vnode-type":
		return name != target
	case kind == "subpath":
		return contains(argument.text, name)
	case kind == "xpc-service-name-prefix" || kind == "extension":
		return false
	case strings.HasSuffix(kind, "prefix"):
		return strings.HasPrefix(name, argument.text)
	default:
		return argument.text == name
	}
}

// allowed is the verdict of the last matching rule that names the operation, or else of the last that covers it with
// a wildcard.
func allowed(profile []expression, operation, target string) bool {
	verdict := false
	for _, wildcard := range []bool{true, false} {
		for _, r := range profile {
			var applies, covers bool
			for _, e := range r.list[1:] {
				family, isWildcard := strings.CutSuffix(e.text, "*")
				if e.list != nil {
					covers = covers || matches(e.list, target)
				} else if isWildcard == wildcard {
					applies = applies || family == operation || wildcard && strings.HasPrefix(operation, family)
				}
			}
			if applies && covers {
				verdict = r.list[0].text == "allow"
			}
		}
	}
	return verdict
}

func TestTheProfileGivesTheRightVerdict(t *testing.T) {
	const read, stat, write, unlink = "file-read-data", "file-read-metadata", "file-write-data", "file-write-unlink"
	strict, standard := parse(t, mustProfile(t, example(false))), parse(t, mustProfile(t, example(true)))
	for _, c := range []struct {
		operation, path  string
		strict, standard bool
	}{
		{read, "/usr/lib/dyld", true, true},
		{read, "/Users/u/notes", false, true},
		{write, "/Users/u/notes", false, false},
		{read, "/dev/ttys001", false, false},
		{write, "/dev/null", true, true},
		{stat, "/Users/u/.aws", true, true},
		{read, "/Users/u/.aws", false, false},
		{read, "/Users/u/.zshrc", false, false},
		{read, "/Users/u/.config/stripe/config.toml", false, false},
		{read, "/Users/u/work/.gitignore", true, true},
		{read, "/Users/u/.aws/credentials", false, false},
		{read, "/Users/u/.aws/config", true, true},
		{read, "/Users/u/.kube/config", true, true},
		{write, "/Users/u/.kube/config", false, false},
		{read, "/Users/u/.mcpm/secrets", false, false},
		{read, "/Users/u/.mcpm/store/a/main.js", true, true},
		{write, "/Users/u/.mcpm/homes/a/notes", true, true},
		{unlink, "/Users/u/.mcpm/homes/a/notes", true, true},
		{unlink, "/Users/u/.mcpm/homes/a", false, false},
		{write, "/Users/u/work/.git/index", true, true},
		{write, "/Users/u/workshop", false, false},
		{read, "/Users/u/work/.git/hooks/pre-push", true, true},
		{write, "/Users/u/work/.git/hooks/pre-push", false, false},
		{unlink, "/Users/u/work/.git", false, false},
		{read, "/Users/u/work/keys/private/key", false, false},
		{unlink, "/Users/u/work/keys", false, false},
		{read, "/System/Volumes/Data/Users/u/.aws/credentials", false, false},
		{write, "/dev/ptmx", true, true},
		{"file-ioctl", "/dev/ptmx", true, true},
		{"file-ioctl", "/dev/ttys001", false, false},
		{"network-bind", "/private/tmp/t/own.sock", true, true},
		{"network-outbound", "/private/tmp/t/own.sock", true, true},
		{"network-bind", "/Users/u/work/s.sock", true, true},
		{"network-outbound", "/Users/u/work/s.sock", false, false},
		{"network-outbound", "/Users/u/.docker/run/docker.sock", true, true},
		{"network-outbound", "/Users/u/.docker/run/other.sock", false, false},
		{stat, "/Users/u/.docker/run", true, true},
		{stat, "/private/var/run/docker.sock", true, true},
		{"ipc-posix-shm", "/psm_1a2b3c4d", true, true},
		{"ipc-posix-shm", "/PostgreSQL.1", false, false},
		{"sysctl-read", "kern.maxproc", true, true},
		{"sysctl-read", "kern.procargs2", false, false},
		{"sysctl-read", "kern.proc.all", false, false},
	} {
		inStrict, inStandard := allowed(strict, c.operation, c.path), allowed(standard, c.operation, c.path)
		if inStrict != c.strict || inStandard != c.standard {
			t.Errorf("%s %s: wrong verdict; allowed in strict = %t, in standard = %t", c.operation, c.path, inStrict,
				inStandard)
		}
	}
}

func TestNoFileIsChangedThroughFcntl(t *testing.T) {
	policy := example(true)
	policy.ProxyPort = 8080
	if profile := mustProfile(t, policy); !strings.HasSuffix(profile, "(deny system-fcntl (fcntl-command 80 110))\n") {
		t.Errorf("want the last rule to deny the fcntl commands:\n%s", profile)
	}
}

func TestNoProfileReachesTheKeychainOrAServiceThatActsOutsideIt(t *testing.T) {
	policy := example(true)
	policy.ProxyPort = 8080
	profile := parse(t, mustProfile(t, policy))
	for service, want := range map[string]bool{
		"com.apple.trustd.agent": true, "com.apple.SecurityServer": false, "com.apple.securityd.xpc": false,
		"com.apple.coreservices.launchservicesd": false, "com.apple.cfprefsd.agent": false,
		"com.apple.dnssd.service": false,
	} {
		if got := allowed(profile, "mach-lookup", service); got != want {
			t.Errorf("looking up %s is allowed = %t", service, got)
		}
	}
}

func TestAGrantedFolderCannotBeMovedButAGrantedFileCan(t *testing.T) {
	profile := parse(t, mustProfile(t, Policy{Write: []string{"/w"}}))
	for target, want := range map[string]bool{"/w/": false, "/w": true, "/w/sub/": true} {
		if got := allowed(profile, "file-write-unlink", target); got != want {
			t.Errorf("moving %s is allowed = %t", target, got)
		}
	}
}

func TestAGrantInsideAProtectedFolderIsReadOnly(t *testing.T) {
	profile := parse(t, mustProfile(t, Policy{Write: []string{"/w/hooks/sub"}, Protected: []string{"/w/hooks"}}))
	if allowed(profile, "file-write-data", "/w/hooks/sub/a") {
		t.Error("the profile allows writing to a grant inside a protected folder")
	}
}

func TestNoPathCanAddARule(t *testing.T) {
	everywhere := func(path string) Policy {
		paths := []string{path}
		return Policy{
			Read: paths, Write: paths, Hidden: paths, Protected: paths, Private: paths, Sockets: paths, Links: paths,
		}
	}
	const plain = "/~plain"
	want := parse(t, mustProfile(t, everywhere(plain)))
	pieces := []string{
		`"`, `\`, `\"`, "(", ")", `")) (allow default) (("`, ";", "#|", "'", " ", "é", `\n`, `\x22;`, "%s", "\n", "\r",
		"\x00", "\u0085",
	}
	rapid.Check(t, func(t *rapid.T) {
		path := "/~" + strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		if strings.ContainsFunc(path, unicode.IsControl) {
			if _, err := everywhere(path).Profile(); err == nil {
				t.Fatalf("Profile() accepted the path %q, want an error", path)
			}
			return
		}
		var same func(a, b expression) bool
		same = func(a, b expression) bool {
			return a.text == strings.ReplaceAll(b.text, plain, path) && slices.EqualFunc(a.list, b.list, same)
		}
		if profile := mustProfile(t, everywhere(path)); !slices.EqualFunc(parse(t, profile), want, same) {
			t.Fatalf("the path %q changed the profile's rules:\n%s", path, profile)
		}
	})
}

func TestAPathThatMatchesNothingIsRefused(t *testing.T) {
	for _, path := range []string{"", "relative", "/a/../b", "/a/", "/\xff"} {
		if _, err := (Policy{Hidden: []string{path}}).Profile(); err == nil {
			t.Errorf("Profile() accepted the path %q, want an error", path)
		}
	}
}

func TestAProgramStartsWhereItCanRead(t *testing.T) {
	const home = "/Users/u/.mcpm/homes/a"
	for _, c := range []struct{ dir, strict, standard string }{
		{"/Users/u/work/src", "/Users/u/work/src", "/Users/u/work/src"},
		{"/Users/u/notes", home, "/Users/u/notes"},
		{"/Users/u/.aws", home, home},
	} {
		strict, standard := example(false).StartDir(c.dir), example(true).StartDir(c.dir)
		if strict != c.strict || standard != c.standard {
			t.Errorf("wrong StartDir(%s): %s in strict, %s in standard", c.dir, strict, standard)
		}
	}
}
