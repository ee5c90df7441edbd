package fetch

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"mcpm/providers/source"
)

func TestCache(t *testing.T) {
	var content, seen atomic.Value
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen.Store("asked " + r.Header.Get("If-None-Match"))
		if text := content.Load().(string); text != "" {
			w.Header().Set("ETag", `"`+text+`"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
		} else {
			http.NotFound(w, r)
		}
	})
	dir := t.TempDir()
	online, offline := newClient(t, Options{CacheDir: dir}), newClient(t, Options{CacheDir: dir, Offline: true})
	for i, step := range []struct {
		client              *Client
		maxAge              time.Duration
		content, want, seen string
	}{
		{online, 0, "a", "a", "asked "},
		{offline, time.Hour, "a", "", ""},
		{online, time.Hour, "a", "a", "asked "},
		{online, Revalidate, "a", "a", `asked "a"`},
		{online, time.Hour, "b", "a", ""},
		{offline, Revalidate, "b", "a", ""},
		{online, Revalidate, "b", "b", `asked "a"`},
		{online, Revalidate, "", "", `asked "b"`},
		{offline, time.Hour, "", "", ""},
	} {
		content.Store(step.content)
		seen.Store("")
		got, err := step.client.Bytes(t.Context(), Request{URL: address, Limit: 100, MaxAge: step.maxAge})
		if string(got) != step.want || (err != nil) != (step.want == "") || seen.Load() != step.seen {
			t.Errorf("step %d: got %q, %v; the server saw %q; want %q and %q",
				i, got, err, seen.Load(), step.want, step.seen)
		}
	}
}

func TestCachedFilesArePrivateAndChecked(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "answer") })
	dir := t.TempDir()
	client := newClient(t, Options{
		CacheDir: dir, Credentials: []Credential{{Prefix: mustParse(t, address), Authorization: "s3cret"}},
	})
	request := Request{URL: address + "?s3cret", Limit: 100, MaxAge: time.Hour}
	_, err := client.Bytes(t.Context(), request)
	path := client.cache.path(request)
	data, readErr := os.ReadFile(path)
	info, statErr := os.Stat(path)
	if err := errors.Join(err, readErr, statErr); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(filepath.Base(path)+string(data), "s3cret") ||
		(runtime.GOOS != "windows" && info.Mode().Perm() != 0o600) {
		t.Errorf("%s has mode %v and holds %q, want mode 0600 and no secret", path, info.Mode(), data)
	}
	if err := os.WriteFile(path, data[:len(data)-1], 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = newClient(t, Options{CacheDir: dir, Offline: true}).Bytes(t.Context(), request)
	if !errors.Is(err, source.ErrOffline) || !errors.Is(err, source.ErrUnavailable) {
		t.Errorf("with a truncated cache file: got %v, want ErrOffline", err)
	}
}

func TestPostIsRepeatedWholeAndCachedByItsBody(t *testing.T) {
	var calls atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("Content-Type"), body)
	})
	client := newClient(t, Options{CacheDir: t.TempDir()})
	for _, body := range []string{"[1]", "[2]"} {
		got, err := client.Bytes(t.Context(), Request{URL: address, Body: []byte(body), Limit: 100, MaxAge: time.Hour})
		if err != nil || string(got) != "POST application/json "+body {
			t.Errorf("POST = %q, %v; want an echo of %q", got, err, body)
		}
	}
}
