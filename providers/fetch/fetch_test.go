package fetch

import (
	"compress/gzip"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http/httpproxy"

	"mcpm/testscripts/npmregistry"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newClient(t *testing.T, options Options) *Client {
	t.Helper()
	client, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	client.sender.retrying.RetryWaitMax = time.Millisecond
	return client
}

func get(t *testing.T, client *Client, address string) (string, error) {
	data, err := client.Bytes(t.Context(), Request{URL: address, Limit: 100})
	return string(data), err
}

func mustParse(t *testing.T, address string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// echo redirects to the query's "to", or else answers with the credentials that it got.
func echo(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	fmt.Fprint(w, r.Header.Get("Authorization"), r.Referer())
	if r.TLS != nil {
		fmt.Fprint(w, len(r.TLS.PeerCertificates), " certificates")
	}
}

func TestCredentialsStayBelowTheirPrefix(t *testing.T) {
	home, other := serve(t, echo), serve(t, echo)
	client := newClient(t, Options{Credentials: []Credential{
		{Prefix: mustParse(t, home+"/team"), Authorization: "team"},
		{Prefix: mustParse(t, home+"/team/inner/"), Authorization: "inner"},
		{Prefix: mustParse(t, other), Authorization: "other"},
	}})
	for path, want := range map[string]string{
		"/team/x": "team", "/team/inner/x": "inner", "/team-b/x": "", "/team/../x": "", "/team/%2e%2e/x": "",
		"/team/x?to=/team/y": "team", "/team/x?to=/public": "",
		"/team/x?to=" + other + "/team/x":               "",
		"/team/x?to=" + other + "?to=" + home + "/team": "",
	} {
		if got, err := get(t, client, home+path); err != nil || got != want {
			t.Errorf("%s: sent %q (%v), want %q", path, got, err, want)
		}
	}
}

// closedPortURL uses a port that the system never assigns. A port that was just released could go to another test.
const closedPortURL = "http://127.0.0.1:1"

func TestFallbackLoginStaysOnItsServer(t *testing.T) {
	sayLogin := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = w.Write([]byte(r.Header.Get("Authorization")))
	}
	own, other := serve(t, sayLogin), serve(t, sayLogin)
	client := newClient(t, Options{Credentials: []Credential{
		{Prefix: mustParse(t, own+"/registry"), Authorization: "registry"},
		{Prefix: mustParse(t, own+"/team"), Authorization: "team"},
	}})
	for address, want := range map[string]string{
		own + "/files": "registry", own + "/team/files": "team", other + "/files": "", own + "/files?to=" + other: "",
	} {
		got, err := client.Bytes(t.Context(), Request{URL: address, FallbackLogin: own + "/registry/", Limit: 100})
		if string(got) != want || err != nil {
			t.Errorf("%s got the login %q (%v), want %q", address, got, err, want)
		}
	}
}

func TestErrorsHoldNoCredential(t *testing.T) {
	refusing := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "s3cret", http.StatusForbidden) })
	client := newClient(t, Options{
		Proxy: httpproxy.Config{HTTPProxy: strings.Replace(closedPortURL, "//", "//me:s3cret@", 1)},
	})
	for _, address := range []string{
		strings.Replace(refusing, "//", "//s3cret:s3cret@", 1) + "/?s3cret",
		strings.Replace(closedPortURL, "//", "//s3cret@", 1),
		serve(t, echo) + "?to=" + closedPortURL + "/?signature=s3cret",
		serve(t, echo) + "?to=" + url.QueryEscape("http://me:s3cret@[bad/"),
		"http://me:s3cret@[bad/",
		"http://" + npmregistry.ProxiedHost,
	} {
		if _, err := get(t, client, address); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("GET %s: error = %v, want an error without the secret", address, err)
		}
	}
}

func TestRetries(t *testing.T) {
	var calls atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch call := calls.Add(1); {
		case r.URL.Path == "/down" || call == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case call == 2:
			w.Header().Set("Content-Length", "50")
			fmt.Fprint(w, "broken")
		default:
			fmt.Fprint(w, "whole")
		}
	})
	client := newClient(t, Options{})
	if got, err := get(t, client, address); err != nil || got != "whole" {
		t.Errorf("GET = %q, %v; want the whole body after retries", got, err)
	}
	calls.Store(0)
	if _, err := get(t, client, address+"/down"); Status(err) != http.StatusServiceUnavailable ||
		calls.Load() != retries+1 {
		t.Errorf("got %v after %d calls, want 503 after %d", err, calls.Load(), retries+1)
	}
}

func TestRetryAfterIsHonouredUpToACap(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "86400": maxRetryWait, "soon": firstRetryWait,
	} {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}}
		if got := backoff(firstRetryWait, maxRetryWait, 0, response); got != want {
			t.Errorf("Retry-After %s: waits %v, want %v", header, got, want)
		}
	}
}

func TestStalledBodyTimesOut(t *testing.T) {
	client := newClient(t, Options{})
	client.sender.stallTimeout = time.Millisecond
	_, err := get(t, client, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	if !errors.Is(err, errStalled) {
		t.Errorf("GET error = %v, want errStalled", err)
	}
}

func TestLimitCountsDecompressedBytes(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		fmt.Fprint(compressed, strings.Repeat("x", 100), r.URL.RawQuery)
		_ = compressed.Close()
	})
	client := newClient(t, Options{})
	if got, err := get(t, client, address); err != nil || len(got) != 100 {
		t.Errorf("at the limit: %d bytes, %v", len(got), err)
	}
	_, err := get(t, client, address+"?x")
	if _, ok := errors.AsType[*SizeError](err); !ok {
		t.Errorf("past the limit: got %v, want a *SizeError", err)
	}
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()
	client := newClient(t, Options{
		ExtraCAs:    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		Credentials: []Credential{{Prefix: mustParse(t, server.URL+"/team"), Certificate: &server.TLS.Certificates[0]}},
	})
	for path, want := range map[string]string{"/team/x": "1 certificates", "/public": "0 certificates"} {
		if got, err := get(t, client, server.URL+path); err != nil || got != want {
			t.Errorf("GET %s = %q, %v; want %q", path, got, err, want)
		}
	}
	if _, err := get(t, client, server.URL+"?to="+serve(t, echo)); !errors.Is(err, errRedirectDowngrade) {
		t.Errorf("a redirect to http: got %v, want errRedirectDowngrade", err)
	}
	if _, err := New(Options{OnlyCAs: []byte("not PEM")}); err == nil {
		t.Error("authorities without a certificate were accepted")
	}
}

func TestProxyCarriesPlainRequests(t *testing.T) {
	proxy := npmregistry.StartProxy()
	defer proxy.Close()
	address := strings.Replace(serve(t, echo), "127.0.0.1", npmregistry.ProxiedHost, 1) + "/x"
	client := newClient(t, Options{Proxy: httpproxy.Config{HTTPProxy: proxy.URL}})
	if _, err := get(t, client, address); err != nil || !slices.Equal(proxy.Requests(), []string{"GET " + address}) {
		t.Errorf("got %v; the proxy saw %v, want this one request", err, proxy.Requests())
	}
}
