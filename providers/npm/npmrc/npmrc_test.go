package npmrc

import (
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseNpmrc(t *testing.T) {
	text := "\ufeffa = 1 ; why\r\n# b=2\n; b=3\nc=\"x;\\ny\"\nd='z#'\ne=p\\#q\nca[]=one\nca[]=two\na=2\n" +
		"//${HOST}/:_authToken=${T}==\nf=\\${T} ${UNSET} ${UNSET?}.\n[section]\ng=1\n"
	got := parseNpmrc(text, Environ{"HOST=h", "T=old", "T=t"})
	expected := map[string][]string{"a": {"2"}, "c": {"x;\ny"}, "d": {"z#"}, "e": {"p#q"}, "ca": {"one", "two"},
		"//h/:_authToken": {"t=="}, "f": {"${T} ${UNSET} ."}}
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got %q, want %q", got, expected)
	}
}

func TestCredentialForms(t *testing.T) {
	user := Settings{values: parseNpmrc(`
		registry=http://plain.test
		@inline:registry=https://me:pw@inline.test/npm
		//plain.test/:_authToken=t
		//basic.test/team/:_auth=bWU6cHc=
		//pair.test:8443/:username=me
		//pair.test:8443/:_password=cHc=
		//half.test/:username=me`, nil)}
	addresses, err := user.Registries()
	if err != nil {
		t.Fatal(err)
	}
	credentials, err := user.credentials(addresses)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, c := range credentials {
		got[(&url.URL{Scheme: c.Prefix.Scheme, Host: c.Prefix.Host, Path: c.Prefix.Path}).String()] = c.Authorization
	}
	expected := map[string]string{
		"https://plain.test/": "Bearer t", "http://plain.test/": "Bearer t",
		"https://basic.test/team/": "Basic bWU6cHc=", "https://pair.test:8443/": "Basic bWU6cHc=",
		"https://inline.test/npm": "Basic bWU6cHc=",
	}
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got %q, want %q", got, expected)
	}
}

func TestProxySettingsComeBeforeVariables(t *testing.T) {
	env := Environ{"HTTPS_PROXY=http://env.test", "no_proxy=a.test", "NPM_CONFIG_HTTPS_PROXY=http://setting.test"}
	if got := (Settings{env: env, values: parseNpmrc("proxy=false", nil)}).proxy(); got.HTTPProxy != "http://env.test" ||
		got.NoProxy != "a.test" {
		t.Errorf("from variables: %+v", got)
	}
	values := env.settings()
	values["noproxy"] = []string{"b.test", "c.test"}
	if got := (Settings{env: env, values: values}).proxy(); got.HTTPSProxy != "http://setting.test" ||
		got.NoProxy != "b.test,c.test" {
		t.Errorf("from settings: %+v", got)
	}
}

func FuzzNpmrc(f *testing.F) {
	f.Add("a[] = 'b' ; c\r//d/:_authToken=\\${A}${B?}\n", `x;"#\`)
	f.Fuzz(func(t *testing.T, text, value string) {
		env := Environ{"A=b"}
		parseNpmrc(text, env)
		if !utf8.ValidString(value) || strings.Contains(value, "${") || strings.Contains(text, "]") {
			return
		}
		quoted, _ := json.Marshal(value)
		if got := parseNpmrc(text+"\nkey = "+string(quoted), env)["key"]; !slices.Equal(got, []string{value}) {
			t.Fatalf("%s was read as %q", quoted, got)
		}
	})
}
