package oci_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/ociregistry"
)

var privateRegistry = ociregistry.Options{User: "me", Password: "hunter2"}

func login(host string) string {
	publisher := ociregistry.Publisher{Host: host, User: privateRegistry.User, Password: privateRegistry.Password}
	return publisher.DockerConfig()
}

func TestAPrivateRegistry(t *testing.T) {
	for _, file := range []string{".docker/config.json", ".config/containers/auth.json"} {
		fx, _ := startRegistry(t, privateRegistry)
		fx.Push(repo, "latest", serverImage("a"))
		err := fx.tryResolve("")
		wantWrapped(t, err, source.ErrUnavailable)
		wantError(t, err, "docker login "+fx.Host)

		fx.write(file, login(fx.Host))
		fx.restart()
		equal(t, fx.tryResolve(""), nil)
	}
}

func TestACredentialStaysWithItsHost(t *testing.T) {
	t.Parallel()
	var asked, leaked atomic.Bool
	untrusted := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		leaked.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		w.Header().Set("WWW-Authenticate", `Basic realm="untrusted"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer untrusted.Close()
	trusted := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, untrusted.URL+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	defer trusted.Close()

	for _, named := range []*httptest.Server{untrusted, trusted} {
		fx := newFixture(t, ociregistry.Publisher{Host: named.Listener.Addr().String()})
		fx.write(".docker/config.json", login(trusted.Listener.Addr().String()))
		wantError(t, fx.tryResolve(""), "refuses access")
		if !asked.Swap(false) || leaked.Load() {
			t.Errorf("naming %s: the untrusted host was not asked, or got a credential", fx.Host)
		}
	}
}

func TestAHelperIsAskedOnlyAboutHostsThatTheUserChose(t *testing.T) {
	fx, _ := startRegistry(t, privateRegistry)
	fx.Push(repo, "latest", serverImage("a"))
	fx.write("bin/docker-credential-generous", "#!/bin/sh\n"+`echo '{"Username": "me", "Secret": "hunter2"}'`)
	t.Setenv("PATH", filepath.Join(fx.home, "bin"))

	for config, isAsked := range map[string]bool{
		`{"credsStore": "generous", "auths": {"images.example": {}}}`: false,
		`{"credsStore": "generous", "auths": {"HOST": {}}}`:           true,
		`{"credHelpers": {"HOST": "generous"}}`:                       true,
	} {
		fx.write(".docker/config.json", strings.ReplaceAll(config, "HOST", fx.Host))
		fx.restart()
		if err := fx.tryResolve(""); (err == nil) != isAsked {
			t.Errorf("with %s: got %v, want the helper asked = %t", config, err, isAsked)
		}
	}
}

func TestTokenServiceLoginAndErrors(t *testing.T) {
	t.Parallel()
	served := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/token":
			fmt.Fprintf(w, `{"token": "for-%s"}`, password)
		case r.Header.Get("Authorization") == "Bearer for-hunter2":
			http.Error(w, r.Header.Get("Authorization"), http.StatusTeapot)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer served.Close()
	fx := newFixture(t, ociregistry.Publisher{Host: served.Listener.Addr().String()})
	fx.write(".docker/config.json", login(fx.Host))
	err := fx.tryResolve("")
	if err == nil || !strings.Contains(err.Error(), "answered 418") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("error = %v, want status 418 and no password", err)
	}
}
