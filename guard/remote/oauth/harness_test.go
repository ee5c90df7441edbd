package oauth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"mcpm/guard/remote"
	"mcpm/testscripts/issuer"
	"mcpm/testscripts/remoteserver"
)

const runLogin = "Run `mcpm login docs`"

// fileStore is a Store in the file at this path.
type fileStore string

func (f fileStore) Load(context.Context) ([]byte, error) {
	data, err := lockedfile.Read(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (f fileStore) Save(_ context.Context, data []byte) error {
	return lockedfile.Write(string(f), strings.NewReader(string(data)), 0o600)
}

func (f fileStore) Delete(context.Context) error { return os.Remove(string(f)) }

func (f fileStore) Lock(context.Context) (func(), error) {
	return lockedfile.MutexAt(string(f) + ".lock").Lock()
}

func configFor(t *testing.T, url string) Config {
	return Config{URL: url, Store: fileStore(filepath.Join(t.TempDir(), "sign-in")), LoginCommand: "mcpm login docs"}
}

func start(
	t *testing.T, options issuer.Options, server remoteserver.Options,
) (*issuer.Server, *remoteserver.Server, Config) {
	server.Issuer = issuer.Start(options)
	t.Cleanup(server.Issuer.Close)
	resource := remoteserver.Start(server)
	t.Cleanup(resource.Close)
	return server.Issuer, resource, configFor(t, resource.URL)
}

func visit(address string) (status int, location string) {
	request, _ := http.NewRequest(http.MethodGet, address, nil)
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return 0, ""
	}
	response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}

// browser signs in at once, and follows the issuer's redirect after passing it through edit.
func browser(edit func(string) string) User {
	return User{Out: io.Discard, Open: func(page string) error {
		_, redirect := visit(page)
		visit(edit(redirect))
		return nil
	}}
}

var consentingUser = browser(func(redirect string) string { return redirect })

func signIn(t *testing.T, config Config) SignIn {
	t.Helper()
	result, err := Login(t.Context(), config, consentingUser)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func assertContains(t *testing.T, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Fatalf("want %q in: %v", want, got)
		}
	}
}

func bridge(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	source, err := NewSource(config)
	if err != nil {
		return err
	}
	return remote.Bridge(ctx, remote.Config{URL: config.URL, Tokens: source}, in, out)
}

// relay is the client's end of a bridge.
type relay struct {
	in  io.Writer
	out *bufio.Reader
}

func startRelay(t *testing.T, config Config) relay {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	done := make(chan error)
	go func() { done <- bridge(context.Background(), config, inR, outW) }()
	t.Cleanup(func() {
		_ = inW.Close()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return relay{inW, bufio.NewReader(outR)}
}

func (r relay) send(tool string) {
	fmt.Fprintf(r.in,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"text":"it ran"}}}`+"\n", tool)
}

func (r relay) reply() string {
	line, _ := r.out.ReadString('\n')
	return line
}

func (r relay) call(tool string) string {
	r.send(tool)
	return r.reply()
}

var stateless = remoteserver.Options{Transport: remoteserver.Stateless}
