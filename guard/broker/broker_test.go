package broker

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcpm/spec/host"
	"mcpm/spec/stack"
	"mcpm/testscripts/standin"
)

const (
	value, otherValue = "key_FakeValue0123456789abcdefGH", "key_OtherFake9876543210zyxwvuTS"
	api               = "https://api.example.com"
)

// fixture is a broker between a client and one service, which answers under every name.
type fixture struct {
	*Proxy
	t           *testing.T
	placeholder string
	client      *http.Client
	// stored is the value at the source, which has none if it is empty.
	stored  atomic.Value
	changed atomic.Bool
}

func newFixture(t *testing.T, handler http.HandlerFunc) *fixture {
	f, service := &fixture{t: t}, standin.StartService(handler)
	t.Cleanup(service.Close)
	f.stored.Store(value)
	b, err := New("seed", []Secret{{
		Name: "token", Value: value, HasChanged: func() bool { return f.changed.Swap(false) },
		Brokering: stack.Brokering{Hosts: []host.Pattern{{Name: "api.example.com"}}, Header: "x-key"},
		Fetch: func(context.Context) (string, error) {
			if stored := f.stored.Load().(string); stored != "" {
				return stored, nil
			}
			return "", errors.New("it has no value")
		},
	}, {
		Name: "other", Value: "unrelated-fake-0123", HasChanged: func() bool { return false },
		Brokering: stack.Brokering{Hosts: []host.Pattern{{Name: "*.example.org"}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	f.placeholder, f.Proxy = b.Placeholders()["token"], b.Proxy(Route{
		Dial: func(context.Context, string) (net.Conn, error) {
			return net.Dial("tcp", service.Listener.Addr().String())
		},
		Roots:     func() (*x509.CertPool, error) { return poolOf([]byte(service.AuthorityPEM)), nil },
		OnRefused: func(host.Pattern, string) {},
	})
	f.client = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
		DialContext:     func(_ context.Context, _, address string) (net.Conn, error) { return f.dial(address), nil },
		TLSClientConfig: &tls.Config{RootCAs: poolOf(b.AuthorityPEM())}, ForceAttemptHTTP2: true,
	}}
	return f
}

func poolOf(certificates []byte) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(certificates)
	return pool
}

func (f *fixture) dial(address string) net.Conn {
	to, _ := host.Parse(address)
	client, server := net.Pipe()
	f.t.Cleanup(func() { _ = client.Close() })
	_ = client.SetDeadline(time.Now().Add(10 * time.Second))
	go f.Serve(server, to)
	return client
}

// open sends a request in HTTP/1.1, with the placeholder for each "@" in its text.
func (f *fixture) open(name, request string) *bufio.Reader {
	conn := tls.Client(f.dial(name+":443"), &tls.Config{ServerName: name, RootCAs: poolOf(f.AuthorityPEM())})
	request = strings.NewReplacer("@", f.placeholder, "\n", "\r\n").Replace(request)
	if _, err := io.WriteString(conn, request); err != nil {
		f.t.Fatal(err)
	}
	return bufio.NewReader(conn)
}

// exchange returns all that comes back for a request with some more headers.
func (f *fixture) exchange(start string, headers ...string) string {
	request := start + " HTTP/1.1\nConnection: close\n" + strings.Join(append(headers, "\n"), "\n")
	if !strings.Contains(request, "Host:") {
		request = strings.Replace(request, "\n", "\nHost: api.example.com\n", 1)
	}
	reply, _ := io.ReadAll(f.open("api.example.com", request)) // A reply may be cut off on purpose.
	return string(reply)
}

func (f *fixture) post(url string, body io.Reader) *http.Response {
	request, _ := http.NewRequest(http.MethodPost, url, body)
	request.Header.Set("Authorization", "Bearer "+f.placeholder)
	reply, err := f.client.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	return reply
}

func TestValueGoesOnlyIntoTheNamedHeadersOfItsHosts(t *testing.T) {
	received := make(chan string, 1)
	f := newFixture(t, func(_ http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		received <- string(dump)
	})
	f.post(api+"/"+f.placeholder+"?key="+f.placeholder, strings.NewReader(f.placeholder)).Body.Close()
	if got := <-received; !strings.Contains(got, "HTTP/2.0") || !strings.Contains(got, "Bearer "+value) ||
		strings.Count(got, f.placeholder) != 3 {
		t.Errorf("want the value in the header alone, got:\n%s", got)
	}
	f.post("https://api.example.org", nil).Body.Close()
	if got := <-received; strings.Contains(got, value) {
		t.Errorf("another secret's host got the value:\n%s", got)
	}
	for header, want := range map[string]int{
		"X-Key: @": 1, "Authorization: Token token=@": 1, "Authorization: Basic @": 0, "Authorization: Basic xx@": 0,
		"Authorization: Basic\txx@": 0, "Cookie: @": 0, `Authorization: Token token="@"`: 1,
		"Authorization: Bearer e30.@.e30": 0, "Authorization: Basicxx@": 0, "Authorization: AWS Credential=@/a/b": 0,
		"User-Agent: @": 0, "Proxy-Authorization: @": 0, "Connection: X-Key\nX-Key: @": 0,
	} {
		f.exchange("GET /", header)
		if got := <-received; strings.Count(got, value) != want {
			t.Errorf("%q: want the value %d times, got:\n%s", header, want, got)
		}
	}
}

func TestRequestsThatCouldGoAstrayAreRefused(t *testing.T) {
	f := newFixture(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the host got %s %s", r.Method, r.Host) })
	for _, request := range [][]string{
		{"GET /", "Host: api.example.org"}, {"GET /", "Host: api.example.com:8443"}, {"GET https://api.example.org/"},
		{"TRACE /"}, {"trace /"}, {"CONNECT api.example.com:443"}, {"POST /", "X-HTTP-Method-Override: TRACE"},
	} {
		if got := f.exchange(request[0], append(request[1:], "X-Key: @")...); !strings.HasPrefix(got, "HTTP/1.1 403") {
			t.Errorf("%q: got %s", request, got)
		}
	}
	for _, name := range []string{"api.example.org", ""} {
		conn := tls.Client(f.dial("api.example.com:443"), &tls.Config{ServerName: name, InsecureSkipVerify: true})
		if conn.Handshake() == nil {
			t.Errorf("the handshake for %q succeeded", name)
		}
	}
	f.Proxy = f.Proxy.Proxy(Route{
		Dial: f.route.Dial, OnRefused: f.route.OnRefused,
		Roots: func() (*x509.CertPool, error) { return poolOf(f.AuthorityPEM()), nil },
	})
	if got := f.exchange("GET /", "X-Key: @"); !strings.Contains(got, "certificate cannot be verified") {
		t.Errorf("with an unknown authority, got %s", got)
	}
}

func TestAuthorityVouchesOnlyForTheHosts(t *testing.T) {
	for listed, names := range map[string]map[string]bool{
		"api.example.com": {"api.example.com": true, "example.com": false, "192.0.2.1": false, "2001:db8::1": false},
		"192.0.2.1":       {"192.0.2.1": true, "192.0.2.2": false, "2001:db8::1": false, "example.com": false},
	} {
		authority, err := newAuthority([]host.Pattern{{Name: listed}})
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range names {
			issued, _ := authority.issue(name)
			certificate, _ := x509.ParseCertificate(issued.Certificate[0])
			_, err := certificate.Verify(x509.VerifyOptions{DNSName: name, Roots: poolOf(authority.pem())})
			if (err == nil) != want {
				t.Errorf("the authority for %s and the name %s: %v", listed, name, err)
			}
		}
	}
}

func TestReflectedValuesAreMasked(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		got := r.Header.Get("X-Key")
		switch r.URL.Path {
		case "/headers":
			w.Header()["Location"], w.Header()["X-"+got] = []string{"/?key=" + got}, []string{"name"}
			w.WriteHeader(http.StatusEarlyHints)
			w.WriteHeader(http.StatusFound)
			_, _ = flushingWriter{w}.Write([]byte("moved"))
			w.Header().Set(http.TrailerPrefix+"X-Last", got)
		case "/slowly":
			for _, letter := range []byte(got) {
				_, _ = flushingWriter{w}.Write([]byte{letter})
				time.Sleep(time.Millisecond)
			}
		case "/compressed":
			w.Header()["Content-Encoding"] = r.URL.Query()["as"]
			compressor := gzip.NewWriter(w)
			_, _ = io.WriteString(compressor, got)
			_ = compressor.Close()
		default:
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(got))
		}
	})
	for path, want := range map[string]string{
		"/": "Content-Length: 31", "/headers": "X-Last: @", "/slowly": "@", "/compressed?as=gzip": "@",
		"/compressed?as=br": "502 Bad", "/compressed?as=gzip&as=gzip": "502 Bad",
	} {
		got := f.exchange("GET "+path, "X-Key: @", "Range: bytes=0-20", "Accept-Encoding: br, gzip")
		if !strings.Contains(got, strings.ReplaceAll(want, "@", f.placeholder)) ||
			strings.Contains(strings.ToLower(got), "fakevalue") {
			t.Errorf("%s: want %q and no value, got:\n%s", path, want, got)
		}
	}
}

func TestStreamsFlowBothWaysAtOnce(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.URL.Path[1:])
		_, _ = flushingWriter{w}.Write(nil)
		_, _ = io.Copy(flushingWriter{w}, r.Body)
	})
	for kind, message := range map[string]string{
		"text/event-stream": "data: key\n\n", "text/plain": "a word ", "application/json": `{"key":1}`,
		"application/grpc": "\x00\x00\x00\x00\x04key_", "application/connect+proto": "\x00\x00\x00\x00\x01k",
	} {
		body, input := io.Pipe()
		reply := f.post(api+"/"+kind, body)
		for range 2 {
			got := make([]byte, len(message))
			_, _ = io.WriteString(input, message)
			if _, err := io.ReadFull(reply.Body, got); err != nil || string(got) != message {
				t.Fatalf("%s: got %q (%v)", kind, got, err)
			}
		}
		_, _ = input.Close(), reply.Body.Close()
	}
}

func TestWebSocketMessagesAreMaskedAcrossFrames(t *testing.T) {
	const text, ping = 1, 9
	padding := strings.Repeat(".", maxFramePiece-10)
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer func() { _ = conn.Close() }()
		fmt.Fprintf(buffered, "HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: websocket\r\nX-Offer: %s\r\n\r\n",
			r.Header.Get("Sec-Websocket-Extensions"))
		got := []byte(r.Header.Get("X-Key"))
		_ = errors.Join(writeFrame(buffered.Writer, text, false, got[:12]), writeFrame(buffered.Writer, ping, true, got),
			writeFrame(buffered.Writer, 0, true, append(append(got[12:], padding[19:]...), value...)))
	})
	frames := f.open("api.example.com", "GET / HTTP/1.1\nHost: api.example.com\nConnection: Upgrade\n"+
		"Upgrade: websocket\nSec-WebSocket-Extensions: permessage-deflate\nX-Key: @\n\n")
	reply, err := http.ReadResponse(frames, nil)
	if err != nil || reply.StatusCode != http.StatusSwitchingProtocols || reply.Header.Get("X-Offer") != "" {
		t.Fatalf("got %+v (%v)", reply, err)
	}
	defer reply.Body.Close()
	var message, control bytes.Buffer
	for first, length, err := readFrameHeader(frames); err == nil; first, length, err = readFrameHeader(frames) {
		to := &message
		if first&controlBit != 0 {
			to = &control
		}
		_, _ = io.CopyN(to, frames, int64(length))
	}
	if message.String() != f.placeholder+padding[19:]+f.placeholder || control.String() != f.placeholder {
		t.Errorf("got the message %q and the ping %q", strings.ReplaceAll(message.String(), ".", ""), &control)
	}
}

func TestValueFollowsItsSource(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "new=%t %s %s", r.Header.Get("X-Key") == otherValue, value, r.Header.Get("X-Key"))
	})
	for _, step := range []struct{ stored, want string }{
		{value, "new=false @ @"}, {"", "needs secret.token, but it has no value"}, {"two\nlines", "several lines"},
		{otherValue, "new=true @ @"},
	} {
		f.stored.Store(step.stored)
		f.changed.Store(true)
		for range 2 {
			got := f.exchange("GET /", "X-Key: @")
			if !strings.Contains(got, strings.ReplaceAll(step.want, "@", f.placeholder)) {
				t.Errorf("with %q, want %q, got:\n%s", step.stored, step.want, got)
			}
		}
	}
}

func TestRefusalsCannotMakeTheSourceRunAtWill(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	fetches := 0
	f.secrets[0].Fetch = func(context.Context) (string, error) {
		fetches++
		return fmt.Sprint(value, fetches), nil
	}
	const requests = 10
	for range requests {
		f.exchange("GET /", "X-Key: @")
	}
	if fetches == 0 || fetches > 3 {
		t.Errorf("%d refusals caused %d fetches", requests, fetches)
	}
}

func TestOnlyEncodedCredentialsFollowBasic(t *testing.T) {
	const placeholder = "Placeholder01234"
	for value, want := range map[string]bool{
		base64.StdEncoding.EncodeToString([]byte("me:fake-password")): true, "FakeValue0123456789abcde": false,
	} {
		if got, ok := fill("Basic "+placeholder, placeholder, value); ok != want || ok && got != "Basic "+value {
			t.Errorf("with the value %q, got %q and %t", value, got, ok)
		}
	}
}

// The host quotes the key in the ways that a request asks for.
func TestServerCannotChooseAReplyThatEscapesTheMask(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if name, field, found := strings.Cut(query.Get("header"), ": "); found {
			w.Header().Set(name, field)
		}
		quoted := query.Get("before") + r.Header.Get("X-Key")
		_, _ = io.WriteString(w, quoted[:min(len(quoted), 64)])
	})
	exchange := func(header, before string) string {
		return f.exchange("GET /?"+url.Values{"header": {header}, "before": {before}}.Encode(), "X-Key: @")
	}
	for header, want := range map[string]string{
		"Content-Type: text/plain; charset=UTF-16": "502 Bad", `Content-Type: text/plain;charset="IBM037"`: "502 Bad",
		"Connect-Content-Encoding: gzip": "502 Bad", "Grpc-Encoding: gzip": "502 Bad",
		"Content-Type: text/html; charset=ISO-8859-1": f.placeholder, "Grpc-Encoding: identity": f.placeholder,
	} {
		if got := exchange(header, ""); !strings.Contains(got, want) {
			t.Errorf("with %s, want %q, got:\n%s", header, want, got)
		}
	}
	const grpc = "Content-Type: application/grpc"
	for _, request := range [][2]string{
		{"", strings.Repeat(" ", 64-len(value)+1)}, {grpc, "\x00"}, {grpc, "\x00\x00\x00\x00\x1e"},
	} {
		if got := exchange(request[0], request[1]); strings.Contains(got, "0123456789") {
			t.Errorf("with %q, got:\n%s", request, got)
		}
	}
}

// Padding would move the place at which a host cuts the credentials that it quotes.
func TestServerCannotPadTheHeaderOfAValue(t *testing.T) {
	received := make(chan string, 1)
	f := newFixture(t, func(_ http.ResponseWriter, r *http.Request) {
		login, _ := decodeBase64(strings.TrimPrefix(r.Header.Get("Authorization"), "Basic "))
		received <- fmt.Sprint(r.Header, login)
	})
	basic := func(login string) string {
		login = strings.ReplaceAll(login, "@", f.placeholder)
		return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(login))
	}
	padding := strings.Repeat("p", maxOtherHalf+1)
	for header, want := range map[string]bool{
		"Authorization: Bearer @": true, "Authorization: DeepL-Auth-Key @": true, "X-Key: key=@": true,
		basic("@"): true, basic("@:"): true, basic("@:X"): true, basic(padding[1:] + ":@"): true,
		"Authorization: Bearer  @": false, "Authorization: Bearer p @": false, "Authorization: Bearer p=@": false,
		"Authorization: Bearer @ p": false, `X-Key: "@", p`: false, "X-Key: " + padding + " @": false,
		"X-Key: p\nX-Key: @": false, "X_key: p\nX-Key: @": false, "X_key: @": false, "Authorization: Basic\t@": false,
		basic(padding + ":@"): false, basic("@:" + padding): false, basic("me:p @"): false, basic("me:@:p"): false,
		"Authorization: Basicxx @": false,
	} {
		f.exchange("GET /", header)
		if got := <-received; strings.Contains(got, value) != want {
			t.Errorf("%q: want the value sent to be %t, got %s", header, want, got)
		}
	}
}

func TestARefusalOfTheValueIsNotPassedOn(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Key")
		quoted := key[:9] + "..." + key[len(key)-4:]
		w.Header().Set("WWW-Authenticate", "Key error="+quoted)
		http.Error(w, quoted, http.StatusUnauthorized)
	})
	if got := f.exchange("GET /", "X-Key: @"); !strings.HasPrefix(got, "HTTP/1.1 401") || strings.Contains(got, "...") {
		t.Errorf("with the value, got:\n%s", got)
	}
	if got := f.exchange("GET /", "X-Key: the server's own"); strings.Count(got, "the serve... own") != 2 {
		t.Errorf("without the value, got:\n%s", got)
	}
}

// The host quotes a guess, and then waits. What arrives meanwhile must not tell whether the guess starts the value.
func TestTimingOfAStreamDoesNotConfirmAGuess(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = flushingWriter{w}.Write(nil)
		_, _ = io.Copy(flushingWriter{w}, r.Body)
	})
	for _, guess := range []string{value[:1], value[:3], value[:5], "q", "keq", "key_q"} {
		body, input := io.Pipe()
		reply := f.post(api, body)
		_, _ = io.WriteString(input, "guess "+guess)
		got := make([]byte, 64)
		if size, _ := reply.Body.Read(got); string(got[:size]) != "guess " {
			t.Errorf("of the guess %q, got %q at once", guess, got[:size])
		}
		_, _ = input.Close(), reply.Body.Close()
	}
}

// The host speaks only HTTP/1.1, and ignores the body of a request to "/ping", as Python's http.server does if a
// handler reads none. It takes that body for the start of another request, whose own body is then whatever comes next.
func TestAnUnreadBodyCannotSwallowTheNextRequest(t *testing.T) {
	var saved atomic.Value
	f := newFixture(t, nil)
	service := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer func() { _ = conn.Close() }()
		for err := error(nil); err == nil; r, err = http.ReadRequest(buffered.Reader) {
			if r.URL.Path == "/notes" {
				note, _ := io.ReadAll(r.Body)
				saved.Store(string(note))
			}
			_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n")
		}
	}))
	service.StartTLS()
	defer service.Close()
	f.Proxy = f.Proxy.Proxy(Route{
		Dial: func(context.Context, string) (net.Conn, error) {
			return net.Dial("tcp", service.Listener.Addr().String())
		},
		Roots: func() (*x509.CertPool, error) {
			return service.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs, nil
		},
		OnRefused: f.route.OnRefused,
	})
	for _, next := range []string{"", "a body"} {
		for _, body := range []string{"POST /notes HTTP/1.1\r\nContent-Length: 171\r\n\r\n", next} {
			reply := f.post(api+"/ping", strings.NewReader(body))
			reply.Body.Close()
			if note, _ := saved.Load().(string); reply.StatusCode != http.StatusNoContent || strings.Contains(note, value) {
				t.Fatalf("got the status %d, and the host has saved the note %q", reply.StatusCode, note)
			}
		}
	}
}

func TestRequestsWithBodiesShareAConnectionInHTTP2(t *testing.T) {
	from := make(chan string, 3)
	f := newFixture(t, func(_ http.ResponseWriter, r *http.Request) { from <- r.RemoteAddr })
	for range cap(from) {
		f.post(api, strings.NewReader("a body")).Body.Close()
	}
	if first, second, third := <-from, <-from, <-from; first != second || first != third {
		t.Errorf("the requests came from %s, %s and %s", first, second, third)
	}
}

// The host reads a header as most do: it trims it, takes its bytes for Latin-1, and splits Basic credentials.
func TestWhatAHostReadsFromAValueIsMasked(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, isBasic := r.BasicAuth()
		if !isBasic {
			user = strings.Trim(r.Header.Get("Authorization"), ` "`)
		}
		w.WriteHeader(http.StatusForbidden)
		for _, b := range []byte("<" + user + "> <" + password + ">") {
			fmt.Fprintf(w, "%c", b)
		}
	})
	const key = "Zq8Fake3Key5Lm0Pw7Rt"
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	check := func(stored, field, shown string) {
		f.stored.Store(stored)
		f.changed.Store(true)
		got := f.exchange("GET /", "Authorization: "+field)
		if !strings.Contains(got, shown) || !strings.Contains(got, "xxxxxx") || strings.Contains(got, "Fake") {
			t.Errorf("with the value %q, want %q and no secret, got:\n%s", stored, shown, got)
		}
	}
	for login, shown := range map[string]string{
		key + ":": "<>", key + ":X": "<X>", key + ":api_token": "<api_token>", key + ":x-oauth-basic": "<",
		"admin:Fake9pw!": "<admin>", "somebody.else1@example.com:Fake9pw!": "<somebody.else1@example.com>",
		"AC0123456789abcdef01:" + key: "<AC0123456789abcdef01>", "me:Fake:0123456789": "<me>",
	} {
		check(login, "Basic "+encode(f.placeholder), shown)
		check(encode(login), "Basic @", shown)
	}
	check("me:Fake-pässword", "Basic "+encode(f.placeholder), "<me>")
	for _, stored := range []string{key + " ", `"` + key + `"`, "ä" + key} {
		check(stored, "@", "<>")
	}
}
