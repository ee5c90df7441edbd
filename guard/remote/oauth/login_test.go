package oauth

import (
	"bufio"
	"fmt"
	"io"
	"net/http/httptrace"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"mcpm/spec/finding"
	"mcpm/testscripts/issuer"
	"mcpm/testscripts/remoteserver"
)

// terminal returns a user who has no browser, and who reacts to each line that the login prints.
func terminal(t *testing.T, react func(line string, typed io.Writer)) User {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	t.Cleanup(func() { _, _ = inW.Close(), outW.Close() })
	go func() {
		for lines := bufio.NewScanner(outR); lines.Scan(); {
			react(strings.TrimSpace(lines.Text()), inW)
		}
	}()
	return User{In: inR, Out: outW}
}

func TestLoginByPastingTheRedirect(t *testing.T) {
	_, _, config := start(t, issuer.Options{}, stateless)
	var redirect string
	_, err := Login(t.Context(), config, terminal(t, func(line string, typed io.Writer) {
		switch {
		case strings.HasPrefix(line, "http"):
			_, redirect = visit(line)
		case strings.HasPrefix(line, "If the browser"):
			fmt.Fprintln(typed, redirect[:30])
		case strings.HasPrefix(line, "That is not"):
			fmt.Fprint(typed, " "+redirect+"\r\n")
		}
	}))
	assertContains(t, err, "<nil>")
	assertContains(t, startRelay(t, config).call("echo"), "it ran")
}

func TestLoginByDeviceCode(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{Device: true}, stateless)
	_, err := Login(t.Context(), config, terminal(t, func(line string, _ io.Writer) {
		if code, ok := strings.CutPrefix(line, "and enter the code "); ok {
			for issuerServer.Count(grantDevice) == 0 && t.Context().Err() == nil {
				visit(issuerServer.URL + "/activate?user_code=not-yet")
			}
			visit(issuerServer.URL + "/activate?user_code=" + code)
		}
	}))
	assertContains(t, err, "<nil>")
	assertContains(t, startRelay(t, config).call("echo"), "it ran")
}

func TestLoginAsARegisteredClient(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{Metadata: map[string]string{"registration_endpoint": ""}},
		remoteserver.Options{Transport: remoteserver.Legacy})
	_, err := Login(t.Context(), config, consentingUser)
	assertContains(t, err, "Register a client")
	config.Client, config.Scopes = Client{ID: issuer.ClientID, Secret: issuer.ClientSecret}, []string{"mine"}
	for range 2 {
		issuerServer.EndGrants()
		assertContains(t, startRelay(t, config).call("echo"), runLogin)
		assertContains(t, signIn(t, config), "[mine]")
	}
}

func TestStateIsSingleUseAndAWrongStateDoesNotEndTheLogin(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{}, stateless)
	var statuses []int
	_, err := Login(t.Context(), config, User{Out: io.Discard, Open: func(page string) error {
		_, redirect := visit(page)
		for _, address := range []string{
			strings.Replace(redirect, "state=", "state=x", 1), strings.Replace(redirect, "state=", "x=", 1), redirect,
			redirect,
		} {
			status, _ := visit(address)
			statuses = append(statuses, status)
		}
		return nil
	}})
	assertContains(t, fmt.Sprint(err, statuses, issuerServer.Count(grantCode)), "<nil> [400 400 200 400] 1")
}

func TestAnAnswerMustNameItsIssuer(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{}, stateless)
	for _, test := range []struct{ old, edited, want string }{
		{"iss=", "x=", "does not name"},
		{"iss=", "iss=x", "does not name"},
		{"&state=", "/&state=", "does not name"},
		{"&state=", "&iss=x&state=", "does not name"},
		{"iss=", "error=believe_me&iss=x", "does not name"},
		{"iss=", "error=access_denied&error_description=%1b[2J&iss=", `access_denied \x1b[2J`},
	} {
		_, err := Login(t.Context(), config,
			browser(func(redirect string) string { return strings.Replace(redirect, test.old, test.edited, 1) }))
		assertContains(t, err, test.want)
	}
	if issuerServer.Count(grantCode) != 0 {
		t.Error("the login used a code from the wrong issuer")
	}
}

func TestNoBrowserOpensForABadIssuer(t *testing.T) {
	page := func(address string) issuer.Options {
		return issuer.Options{Metadata: map[string]string{"authorization_endpoint": address}}
	}
	noBrowserExpected := User{
		Out: io.Discard, Open: func(page string) error { t.Fatalf("the login opened %s, want no page", page); return nil },
	}
	for _, test := range []struct {
		issuer.Options
		expected, want string
	}{
		{issuer.Options{NoPKCE: true}, "", "does not offer PKCE"},
		{issuer.Options{Metadata: map[string]string{"issuer": "https://other.test"}}, "", "names a different issuer"},
		{issuer.Options{}, "https://locked.test", "the lock has https://locked.test"},
		{page("file:///etc/passwd"), "", "not an https URL"},
		{page("javascript://a/%0aalert(1)"), "", "not an https URL"},
		{page("-a Calculator"), "", "not an https URL"},
		{page("http://issuer.test/"), "", "loopback only"},
		{page("https://169.254.1.1/"), "", "link-local"},
	} {
		_, _, config := start(t, test.Options, stateless)
		config.Issuer = test.expected
		_, err := Login(t.Context(), config, noBrowserExpected)
		assertContains(t, err, test.want)
	}
}

func TestLogoutDeletesTokensThatItCannotRevoke(t *testing.T) {
	issuerServer, _, config := start(t, issuer.Options{}, stateless)
	signIn(t, config)
	issuerServer.SetDown(true)
	result, err := Logout(t.Context(), config)
	left, _ := config.Store.Load(t.Context())
	assertContains(t, result.NotRevoked, "not revoked", "503")
	if err != nil || left != nil {
		t.Errorf("Logout() = %v and left %s stored, want no error and nothing stored", err, left)
	}
}

func TestDiscover(t *testing.T) {
	issuerServer, server, config := start(t, issuer.Options{}, remoteserver.Options{})
	discovery, err := Discover(t.Context(), config)
	discovery.scopes, discovery.issuer = nil, issuerMetadata{}
	want := (Discovery{
		Required: true, ResourceMetadata: true, Resource: server.URL, Issuer: issuerServer.URL, PKCE: true,
	})
	if err != nil || !reflect.DeepEqual(discovery, want) {
		t.Errorf("Discover() = %+v, %v; want %+v", discovery, err, want)
	}
	server.SetIssuer(nil)
	if discovery, err := Discover(t.Context(), config); err != nil || discovery.Required || discovery.Issuer != "" {
		t.Errorf("Discover() = %+v, %v; want no sign-in required and no issuer", discovery, err)
	}
}

func TestASignInLeavesNoConnectionToGoStale(t *testing.T) {
	_, _, config := start(t, issuer.Options{}, remoteserver.Options{})
	var fresh, reused atomic.Int32
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		map[bool]*atomic.Int32{false: &fresh, true: &reused}[got.Reused].Add(1)
	}})
	if _, err := Login(ctx, config, consentingUser); err != nil || fresh.Load() == 0 || reused.Load() != 0 {
		t.Errorf("%d connections were new and %d reused (error %v), want none reused", fresh.Load(), reused.Load(), err)
	}
}

func TestDiagnose(t *testing.T) {
	for want, test := range map[finding.Rule]struct {
		issuer issuer.Options
		server remoteserver.Options
	}{
		"":                         {},
		finding.NoResourceMetadata: {server: remoteserver.Options{NoMetadata: true}},
		finding.NoPKCE:             {issuer: issuer.Options{NoPKCE: true}},
		finding.TokenAudience:      {issuer: issuer.Options{Audience: "https://other.test"}},
	} {
		_, _, config := start(t, test.issuer, test.server)
		if want == "" || want == finding.TokenAudience {
			signIn(t, config)
		}
		findings, err := Diagnose(t.Context(), config)
		var got finding.Rule
		for _, found := range findings {
			got += found.Rule
		}
		if err != nil || got != want {
			t.Errorf("got %v, %v; want %q", findings, err, want)
		}
	}
}

func TestResourceCovers(t *testing.T) {
	server, _ := url.Parse("https://mcp.test/a/mcp?key=1")
	for resource, want := range map[string]bool{
		"https://mcp.test": true, "https://MCP.test:443/a/": true, "https://mcp.test/a/mcp": true,
		"https://mcp.test/a/m": false, "https://mcp.test/a/mcp/b": false, "http://mcp.test": false,
		"https://mcp.test.evil.test": false, "": false,
	} {
		if resourceCovers(resource, server) != want {
			t.Errorf("resourceCovers(%q): want %t", resource, want)
		}
	}
}

func TestParseChallenge(t *testing.T) {
	header := []string{
		`Basic realm="a, Bearer scope=x", scope=no`,
		`bearer error=insufficient_scope, d="\"", Scope = "a b",resource_metadata="https://a.test/\m?x=1", DPoP scope="no"`,
	}
	got, want := parseChallenge(header), (challenge{"https://a.test/m?x=1", []string{"a", "b"}, insufficientScope})
	if !reflect.DeepEqual(got, want) {
		t.Errorf("parseChallenge() = %+v, want the Bearer parameters", got)
	}
}

func TestAnExceptionDoesNotLetAnotherHostClaimTheIssuer(t *testing.T) {
	_, _, config := start(t, issuer.Options{Metadata: map[string]string{"issuer": "https://other.test"}}, stateless)
	config.Exceptions.Issuer = "https://other.test"
	_, err := Login(t.Context(), config, consentingUser)
	assertContains(t, err, "names a different issuer", "Tell the server's owner")
}

func TestNamesIssuer(t *testing.T) {
	const entra = "https://login.test/{tenantid}/v2.0"
	for _, c := range []struct {
		values, issuer string
		want           bool
	}{
		{"https://login.test/0a1b-2c/v2.0", entra, true},
		{"https://login.test/a/b/v2.0", entra, false},
		{"https://loginXtest/0a/v2.0", entra, false},
		{"https://a.test https://a.test", "https://a.test", false},
		{"", "https://a.test", false},
	} {
		if got := namesIssuer(strings.Fields(c.values), c.issuer); got != c.want {
			t.Errorf("namesIssuer(%q, %q) = %t, want %t", c.values, c.issuer, got, c.want)
		}
	}
}
