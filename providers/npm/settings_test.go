package npm

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/providers/source"
	"mcpm/testscripts/npmregistry"
)

func TestPrivateScopeBehindProxyAndCompanyCA(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	public, proxy := fx.registry, npmregistry.StartProxy()
	private := npmregistry.Start(npmregistry.Options{Token: "s3cret", TLS: true})
	defer private.Close()
	defer proxy.Close()
	fx.publish("leaf@1.0.0", "")
	fx.registry = private
	fx.publishServer("@acme/server@1.0.0", `"leaf":"1"`)

	lines := []string{"registry=" + public.URL, "@acme:registry=" + private.ProxiedURL,
		"https-proxy=" + strings.Replace(proxy.URL, "//", "//me:pr0xy@", 1),
		strings.TrimPrefix(private.ProxiedURL, "https:") + "/:_authToken=${TOKEN}"}
	fx.writeNpmrc(lines...)
	request := source.Request{Want: npmPackage("@acme/server", "")}
	_, err := fx.tryResolve(request)
	wantError(t, err, "npm config set cafile")

	fx.write(filepath.Join(fx.home, "ca.pem"), string(private.CAPEM()))
	fx.writeNpmrc(append(lines, "cafile=~/ca.pem")...)
	fx.env = []string{"TOKEN=wr0ng"}
	_, err = fx.tryResolve(request)
	wantError(t, err, "401", "npm login --registry "+private.ProxiedURL)
	if strings.Contains(err.Error(), "wr0ng") {
		t.Errorf("the error holds the token: %v", err)
	}

	fx.writeNpmrc(lines...)
	fx.env = []string{"TOKEN=s3cret", "NODE_EXTRA_CA_CERTS=" + filepath.Join(fx.home, "ca.pem")}
	fx.wantInstalled(fx.mustInstall(fx.resolve(request.Want)), "node_modules/@acme/server", "1.0.0")
	if got := public.Requests(); !slices.Equal(got, []string{"GET /leaf", "GET /leaf/-/leaf-1.0.0.tgz"}) {
		t.Errorf("the public registry saw %v", got)
	}
	if got := proxy.Requests(); !slices.Contains(got, "CONNECT "+strings.TrimPrefix(private.ProxiedURL, "https://")) {
		t.Errorf("the proxy saw %v", got)
	}
}

func TestNoProjectAboveTheCacheIsRead(t *testing.T) {
	withEachNPM(t, func(fx *fixture) {
		elsewhere := npmregistry.Start(npmregistry.Options{})
		defer elsewhere.Close()
		fx.write(filepath.Join(fx.cache, "package.json"), `{"workspaces":["npm/work/*"]}`)
		fx.write(filepath.Join(fx.cache, ".npmrc"), "@acme:registry="+elsewhere.URL)
		fx.publishServer("@acme/server@1.0.0", "")
		fx.wantPackages(fx.resolve(npmPackage("@acme/server", "")), "@acme/server@1.0.0")
	})
}

func TestUnreadableOptionalPackageFailsTheResolve(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	private := npmregistry.Start(npmregistry.Options{Token: "s3cret"})
	defer private.Close()
	fx.writeNpmrc("registry="+fx.registry.URL, "@acme:registry="+private.URL)
	fx.publish("server@1.0.0", `"bin":"index.js","optionalDependencies":{"@acme/native":"1"}`)
	_, err := fx.tryResolve(source.Request{Want: npmPackage("server", "")})
	wantError(t, err, "access to @acme/native was refused")
}

func TestStandInServesOnlyItsOwnNPM(t *testing.T) {
	g, err := New(Options{Offline: true}).startStandIn(t.Context(), nil, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	defer g.close()
	response, err := http.Get(g.url() + "private")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("a request without the token got %s", response.Status)
	}
}
