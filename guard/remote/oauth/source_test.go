package oauth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/issuer"
	"mcpm/testscripts/remoteserver"
)

const relayURL, relayStore = "TEST_RELAY_URL", "TEST_RELAY_STORE"

// TestMain lets the test program be a relay too.
func TestMain(m *testing.M) {
	if url := os.Getenv(relayURL); url != "" {
		err := bridge(context.Background(), Config{URL: url, Store: fileStore(os.Getenv(relayStore))}, os.Stdin, os.Stdout)
		if err != nil {
			fmt.Println(err)
		}
		return
	}
	m.Run()
}

func TestTwentyProcessesShareARotatingToken(t *testing.T) {
	const rounds = 5
	issuerServer, _, config := start(t, issuer.Options{}, stateless)
	signIn(t, config)
	relays := make([]relay, 20)
	for i := range relays {
		process := exec.Command(os.Args[0])
		process.Env = []string{relayURL + "=" + config.URL, fmt.Sprint(relayStore, "=", config.Store)}
		in, _ := process.StdinPipe()
		out, _ := process.StdoutPipe()
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = in.Close(); _ = process.Wait() })
		relays[i] = relay{in, bufio.NewReader(out)}
	}
	for range rounds {
		issuerServer.Expire()
		for _, r := range relays {
			r.send("echo")
		}
		for _, r := range relays {
			assertContains(t, r.reply(), "it ran")
		}
	}
	refreshed, reused := issuerServer.Count("refresh_token"), issuerServer.Count("reused")
	if refreshed != rounds || reused != 0 {
		t.Errorf("got %d refreshes, %d with a used token; want one for each round, and 0", refreshed, reused)
	}
}

func TestARunningRelayFollowsLoginStepUpAndLogout(t *testing.T) {
	issuerServer, server, config := start(t, issuer.Options{}, stateless)
	r := startRelay(t, config)
	assertContains(t, r.call("echo"), "needs a sign-in", runLogin)
	assertContains(t, signIn(t, config), issuerServer.URL, "[read] true")
	assertContains(t, r.call("echo"), "it ran")

	assertContains(t, r.call("admin"), "wants more access", "admin", runLogin)
	assertContains(t, r.call("echo"), "it ran")
	assertContains(t, signIn(t, config), "[read admin]")
	assertContains(t, r.call("admin"), "it ran")

	if result, err := Logout(t.Context(), config); err != nil || result != (SignOut{SignedIn: true}) ||
		issuerServer.Count("revoked") != 1 {
		t.Fatalf("Logout() = %v, %v; want one revoked sign-in", result, err)
	}
	assertContains(t, r.call("echo"), "needs a sign-in")
	if result, err := Logout(t.Context(), config); err != nil || result.SignedIn || server.Runs() != 3 {
		t.Errorf("second Logout() = %v, %v after %d runs; want no sign-in, nil and 3", result, err, server.Runs())
	}
}

func TestATokenIsRenewedBeforeItExpires(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{Lifetime: 300 * time.Millisecond}, stateless)
	signIn(t, config)
	source, _ := NewSource(config)
	first := source.Token(t.Context())
	time.Sleep(300 * time.Millisecond)
	second := source.Token(t.Context())
	if second == first || issuerServer.Count("refresh_token") == 0 || !slices.Contains(source.Secrets(), first) ||
		!slices.Contains(source.Secrets(), second) {
		t.Errorf("tokens = %s, then %s, with secrets %v; want a new token, and both among the secrets", first, second,
			source.Secrets())
	}
}

func TestRefreshSurvivesAnOutageAndTriesARevokedGrantOnce(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{}, stateless)
	signIn(t, config)
	r := startRelay(t, config)
	issuerServer.Expire()
	issuerServer.SetDown(true)
	assertContains(t, r.call("echo"), "cannot renew", "HTTP 503")
	issuerServer.SetDown(false)
	assertContains(t, r.call("echo"), "it ran")

	issuerServer.EndGrants()
	assertContains(t, r.call("echo"), "invalid_grant: no longer good: [secret]", runLogin)
	assertContains(t, startRelay(t, config).call("echo"), "has ended", runLogin)
	if refreshes := issuerServer.Count("refresh_token"); refreshes != 2 {
		t.Errorf("got %d refreshes, want 2", refreshes)
	}
}

type readOnlyStore struct{ Store }

func (readOnlyStore) Save(context.Context, []byte) error { return errors.New("the disk is full") }

func TestARefreshTokenIsNotReusedWhenSavingFails(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{}, stateless)
	signIn(t, config)
	config.Store = readOnlyStore{config.Store}
	r := startRelay(t, config)
	for range 3 {
		issuerServer.Expire()
		assertContains(t, r.call("echo"), "it ran")
	}
}

func TestATokenIsBoundToItsURLAndIssuer(t *testing.T) {
	_, server, config := start(t, issuer.Options{}, stateless)
	signIn(t, config)
	moved, reissued := config, config
	moved.URL += "?tenant=other"
	reissued.Issuer = "https://other.test"
	for _, changed := range []Config{moved, reissued} {
		assertContains(t, startRelay(t, changed).call("echo"), "another URL or issuer", runLogin)
	}
	if slices.ContainsFunc(server.Requests(), func(r remoteserver.Request) bool {
		return r.Header.Get("Authorization") != ""
	}) {
		t.Error("a token was sent to another URL or issuer")
	}
	assertContains(t, startRelay(t, config).call("echo"), "it ran")
}

func TestAServerThatRefusesEveryTokenEndsInAnError(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{}, stateless)
	signIn(t, config)
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer refusing.Close()
	data, _ := config.Store.Load(t.Context())
	_ = config.Store.Save(t.Context(), []byte(strings.Replace(string(data), config.URL, refusing.URL, 1)))
	config.URL = refusing.URL
	assertContains(t, startRelay(t, config).call("echo"), "refuses the tokens", runLogin)
	if refreshes := issuerServer.Count("refresh_token"); refreshes != 2 {
		t.Errorf("got %d refreshes, want 2", refreshes)
	}
}

func TestClientCredentialsNeedNoLoginAndNoStore(t *testing.T) {
	issuerServer, server, config := start(t, issuer.Options{}, stateless)
	config.Store, config.Issuer, config.Client = nil, issuerServer.URL, Client{
		ID: issuer.ClientID, Secret: issuer.ClientSecret, Credentials: true,
	}
	r := startRelay(t, config)
	assertContains(t, r.call("echo"), "it ran")
	assertContains(t, r.call("admin"), "it ran")
	issuerServer.Expire()
	assertContains(t, r.call("admin"), "it ran")

	wrong := config
	wrong.Client.Secret = "fake-wrong-secret"
	assertContains(t, startRelay(t, wrong).call("echo"), "invalid_client: not known: Basic [secret]")

	other := issuer.Start(issuer.Options{})
	defer other.Close()
	server.SetIssuer(other)
	assertContains(t, r.call("echo"), "now names the issuer")
	if other.Count("client_credentials") != 0 {
		t.Error("the secret went to another issuer")
	}
}

func TestAStoreThatCannotBeRead(t *testing.T) {
	_, _, config := start(t, issuer.Options{}, stateless)
	_ = config.Store.Save(t.Context(), []byte(`{"format_version":2,"grant":[]}`))
	assertContains(t, startRelay(t, config).call("echo"), "Upgrade mcpm")
	_, err := Login(t.Context(), config, consentingUser)
	assertContains(t, err, "Upgrade mcpm")

	_ = config.Store.Save(t.Context(), []byte(`{"format_v`))
	assertContains(t, startRelay(t, config).call("echo"), "damaged", runLogin)
	signIn(t, config)
}
