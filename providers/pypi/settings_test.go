package pypi

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/pypi/uvconfig"
	"mcpm/providers/source"
	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/pypiindex"
)

func (fx *fixture) writeUVSettings(text string) {
	fx.write(filepath.Join(fx.home, ".config", "uv", "uv.toml"), text)
}

func TestSearchOrder(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.writeUVSettings(`extra-index-url = ["extra"]
index = [{name = "team", url = "shadowed"}, {url = "user"}, {url = "assigned", explicit = true}]
[pip]
index-url = "pip"`)
	system := t.TempDir()
	fx.write(filepath.Join(system, "uv", "uv.toml"), `index = [{url = "system"}, {url = "mirror", default = true}]`)
	for variable, want := range map[string]string{
		"UV_INDEX=team=first second": "first second user system extra mirror",
		"UV_INDEX_URL=chosen":        "shadowed user system extra chosen",
		"UV_NO_SYSTEM_CONFIG=true":   "shadowed user extra pip",
		"UV_NO_CONFIG=1":             "",
	} {
		e := uvconfig.Environ{"HOME=" + fx.home, "XDG_CONFIG_DIRS=" + system, variable}
		configured, err := uvconfig.Read(e)
		fx.must(err)
		var addresses []string
		for _, index := range configured.SearchOrder(e) {
			addresses = append(addresses, index.URL)
		}
		if got := strings.Join(addresses, " "); got != want {
			t.Errorf("with %s the order is %q, want %q", variable, got, want)
		}
	}
}

func TestDefaultIndexComesFromUV(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.env = append(fx.env, "UV_DEFAULT_INDEX=")
	configured, err := fx.offline().connect(t.Context())
	fx.must(err)
	if len(configured.addresses) != 1 || configured.addresses[0].Scheme != "https" ||
		configured.addresses[0].Path != "/simple" {
		t.Errorf("the indexes are %v", configured.addresses)
	}
}

func TestCredentialStaysWithItsIndex(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	private := fx.startIndex(pypiindex.Options{Login: "me:s3cret", TLS: true})
	fx.must(private.Publish(app("1.0", "leaf")))
	fx.publish(app("9.0"), library("leaf", "1.0"))
	fx.writeUVSettings(fmt.Sprintf(`index = [{name = "our-team", url = %q}]`, private.URL))
	withLogin := func(password string) string { return strings.Replace(private.URL, "//", "//me:"+password+"@", 1) }
	base := append(slices.Clone(fx.env),
		"SSL_CERT_FILE="+fx.write(filepath.Join(fx.home, "ca.pem"), string(private.CAPEM())))

	for _, login := range [][]string{
		{"UV_INDEX_OUR_TEAM_USERNAME=me", "UV_INDEX_OUR_TEAM_PASSWORD=s3cret"},
		{"UV_INDEX=our-team=" + withLogin("s3cret")},
	} {
		fx.env, fx.cache = slices.Concat(base, login), t.TempDir()
		fx.wantTree(fx.resolve(source.Request{}), "app 1.0, leaf 1.0")
	}
	requests := strings.Join(fx.index.Requests(), "\n")
	if strings.Contains(requests, "authorized") || strings.Contains(requests, "app") {
		t.Errorf("the public index was asked:\n%s", requests)
	}

	for address, want := range map[string]string{
		withLogin("wr0ng"): "401", withLogin("wr0ng%"): "not an http or https URL",
	} {
		fx.env = slices.Concat(base, []string{"UV_INDEX=" + address})
		_, err := fx.tryResolve(source.Request{})
		wantError(t, err, want)
		if strings.Contains(err.Error(), "wr0ng") {
			t.Errorf("the error repeats the password: %v", err)
		}
	}
}

func TestNetrcAndProxy(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{Login: "me:s3cret"})
	proxy := npmregistry.StartProxy()
	t.Cleanup(proxy.Close)
	fx.publish(app("1.0"))
	fx.write(filepath.Join(fx.home, ".netrc"),
		"# mine\nmachine other.test login no password machine\nmachine "+npmregistry.ProxiedHost+
			"\n login me\n password s3cret\ndefault login any password thing\n")
	fx.env = append(fx.env, "HTTP_PROXY="+proxy.URL,
		"UV_DEFAULT_INDEX="+strings.Replace(fx.index.URL, "127.0.0.1", npmregistry.ProxiedHost, 1))
	fx.wantTree(fx.resolve(source.Request{}), "app 1.0")
	if got, want := len(proxy.Requests()), len(fx.index.Requests()); got != want {
		t.Errorf("%d of %d requests went through the proxy", got, want)
	}
	if user, err := uvconfig.Login(fx.env, "", &url.URL{Host: "unlisted.test"}); user != nil || err != nil {
		t.Errorf("a host that .netrc does not name gets %v (%v)", user, err)
	}
}
