package profile

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"mcpm/spec/host"
	"mcpm/spec/sorted"
)

func TestProfilesAreWellFormed(t *testing.T) {
	openWeb, err := parseAll(fstest.MapFS{"data/web.yaml": {Data: readData(t, "data/web.yaml")}})
	if err != nil {
		t.Fatal(err)
	}
	for source, p := range builtIn() {
		t.Run(source, func(t *testing.T) {
			if _, found := Lookup(source); !found || p.Version == "" {
				t.Errorf("Lookup finds it: %v; version %q", found, p.Version)
			}
			needs := p.Needs(Launch{}, testSite(t))
			for _, name := range needs.Network {
				if _, err := host.Parse(name); err != nil {
					t.Errorf("host %q: %v", name, err)
				}
			}
			if _, allowed := openWeb[source]; slices.Contains(needs.Network, host.Any) && !allowed {
				t.Error(`it has "*", and its job is not the open web`)
			}
			// Import changes no setting, so it must not confine a server that needs a preset there.
			for _, preset := range []Preset{p.TelemetryOff, p.Headless, p.InSandbox} {
				if len(preset.Args)+len(preset.Env) > 0 && p.Limit == "" {
					t.Error("it has a preset for the sandbox, but no limit")
				}
			}
			for _, s := range p.Settings {
				checkSetting(t, s)
			}
		})
	}
}

func checkSetting(t *testing.T, s Setting) {
	t.Helper()
	if len(s.Names) == 0 {
		t.Fatalf("%+v has no name", s)
	}
	kinds := []Kind{"", address, read, write, dataFile, output, socket, browser, unconfinable}
	for problem, found := range map[string]bool{
		"has an unknown kind":                    !slices.Contains(kinds, s.Kind),
		"belongs in plain":                       s.Kind == "" && !s.Secret && !s.Required,
		"is required, and starts with an option": s.Required && isOption(s.Names[0]),
		"is a secret argument without a flag":    s.Secret && s.Names[0] == positional && s.SecretFlag == "",
		"is an output without a default":         s.Kind == output && s.Default == "",
		"has a field of an address":              s.Kind != address && (s.Hosts != nil || s.PortFrom != "" || s.Port != 0),
	} {
		if found {
			t.Errorf("%s %s", s.Names[0], problem)
		}
	}
	for _, name := range slices.Concat(s.Hosts, s.Network) {
		if _, err := host.Parse(strings.ReplaceAll(name, "{}", "example.com")); err != nil || name == host.Any {
			t.Errorf("%s has the host %q: %v", s.Names[0], name, err)
		}
	}
}

func readData(t *testing.T, name string) []byte {
	t.Helper()
	data, err := fs.ReadFile(dataFiles, name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestMisspelledFieldIsAnError(t *testing.T) {
	_, err := parseAll(fstest.MapFS{"data/a.yaml": {Data: []byte("npm:a:\n  networks: [a.example]\n")}})
	if err == nil || !strings.Contains(err.Error(), "networks") {
		t.Errorf("error = %v, want one that names the field", err)
	}
}

func TestLookupNormalisesPythonNames(t *testing.T) {
	for source, want := range map[string]bool{
		"pypi:MCP_Server_Time": true, "pypi:awslabs.aws-documentation-mcp-server": true,
		"npm:mcp-server-time": false, "npm:tavily_mcp": false,
	} {
		if _, found := Lookup(source); found != want {
			t.Errorf("Lookup(%q) found = %v, want %v", source, found, want)
		}
	}
}

func TestReferenceListsEveryProfile(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/profiles.md")
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, source := range sorted.Keys(builtIn()) {
		p := builtIn()[source]
		var secrets []string
		for _, s := range p.Settings {
			if s.Required && s.Secret {
				secrets = append(secrets, strings.Replace(s.Names[0], positional, s.SecretFlag, 1))
			}
		}
		hosts := p.Needs(Launch{}, testSite(t)).Network
		cells := []string{codeList([]string{source}), p.Version, codeList(hosts), codeList(secrets)}
		want = append(want, "| "+strings.Join(cells, " | ")+" |")
	}
	got := regexp.MustCompile("(?m)^\\| `(npm|pypi|oci):.*$").FindAllString(string(page), -1)
	if !slices.Equal(got, want) {
		t.Errorf("the table of profiles should be:\n%s", strings.Join(want, "\n"))
	}
}

func codeList(items []string) string {
	if len(items) == 0 {
		return "none"
	}
	return "`" + strings.Join(items, "`, `") + "`"
}
