package registry_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/providers/registry"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
	"mcpm/testscripts/mcpregistry"
)

const notes = "com.example/notes"

func day(n int) time.Time { return time.Date(2026, time.March, n, 0, 0, 0, 0, time.UTC) }

func mcpPackage(name, version string) stack.Package {
	return stack.Package{Source: stack.Source{Kind: "mcp", Name: name}, Version: version}
}

func startRegistry(t *testing.T) (*mcpregistry.Catalog, *registry.Client) {
	t.Helper()
	served := mcpregistry.Start()
	t.Cleanup(served.Close)
	return served, registry.New(registry.Options{URL: served.URL, CacheDir: t.TempDir()})
}

// publish publishes the versions on successive days.
func publish(t *testing.T, served *mcpregistry.Catalog, name string, versions ...string) {
	t.Helper()
	for i, version := range versions {
		if err := served.Put(fmt.Appendf(nil, `{"name": %q, "version": %q}`, name, version), day(i+1)); err != nil {
			t.Fatal(err)
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func clientWithResponse(t *testing.T, body string) *registry.Client {
	t.Helper()
	return registry.New(registry.Options{
		URL: serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }),
	})
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestSearchPagesThroughLatestVersions(t *testing.T) {
	served, client := startRegistry(t)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		publish(t, served, notes+"-"+name, "1.10.0", "1.2.0")
	}
	publish(t, served, "com.example/mail", "1.0.0")
	served.SetStatus(notes+"-b", "1.10.0", "deleted", "")
	served.SetStatus(notes+"-b", "1.2.0", "deleted", "")

	for limit, names := range map[int]string{0: "", 3: "acd", 50: "acde"} {
		found, err := client.Search(t.Context(), "notes", limit)
		got := ""
		for _, entry := range found {
			got += strings.TrimPrefix(entry.Name, notes+"-") + strings.TrimPrefix(entry.Version, "1.10.0")
		}
		if err != nil || got != names {
			t.Errorf("with limit %d: got %q, %v; want %q", limit, got, err, names)
		}
	}
	_, err := client.Search(t.Context(), "no", 10)
	wantError(t, err, "at least 3 characters")
}

func TestSearchSkipsUnreadableAndDeletedRecords(t *testing.T) {
	found, err := clientWithResponse(t, `{"servers": [
		{"server": {"name": 7}},
		{"server": {"name": "a/b\u001b", "version": "1"}},
		{"server": {"name": "a/gone", "version": "1"},
		"_meta": {"io.modelcontextprotocol.registry/official": {"status": "deleted"}}},
		{"server": {"name": "a/odd", "version": "1"},
		"_meta": {"io.modelcontextprotocol.registry/official": {"status": "held", "publishedAt": "soon"}}},
		{"server": {"name": "a/plain", "version": "1"}}]}`).Search(t.Context(), "", 10)
	if err != nil || len(found) != 2 || found[0].Status != registry.Deprecated || !found[0].Published.IsZero() ||
		found[1].Status != registry.Active {
		t.Errorf("Search = %+v, %v; want no unreadable or deleted record", found, err)
	}
}

func TestChoose(t *testing.T) {
	served, client := startRegistry(t)
	publish(t, served, notes, "spring edition", "1.2.0", "1.9.0", "1.10.0", "2.0.0", "2.1.0", "2.2.0", "3.0.0-rc.1")
	served.SetStatus(notes, "2.1.0", "deprecated", "")
	served.SetStatus(notes, "2.2.0", "deleted", "malware")

	for _, test := range []struct {
		version string
		before  time.Time
		chosen  string
	}{
		{"", time.Time{}, "2.0.0"},
		{"latest", time.Time{}, "2.0.0"},
		{"^1", time.Time{}, "1.10.0"},
		{"^1", day(4), "1.9.0"},
		{"^2", day(2), "2.0.0"},
		{">2.0.0", time.Time{}, "2.1.0"},
		{"1.10.0", day(1), "1.10.0"},
		{"3.0.0-rc.1", time.Time{}, "3.0.0-rc.1"},
		{"spring edition", time.Time{}, "spring edition"},
	} {
		entry, err := client.Choose(t.Context(), mcpPackage(notes, test.version), test.before)
		if err != nil || entry.Version != test.chosen {
			t.Errorf("%q before %v: got %q, %v; want %q", test.version, test.before, entry.Version, err, test.chosen)
		}
		if !registry.Fits(mcpPackage(notes, test.version), lock.RegistryEntry{Name: notes, Version: entry.Version}) {
			t.Errorf("%q does not fit %q", entry.Version, test.version)
		}
	}

	_, err := client.Choose(t.Context(), mcpPackage(notes, "2.2.0"), time.Time{})
	wantError(t, err, "2.2.0 was deleted", "(malware)", "the newest are 3.0.0-rc.1, 2.1.0, 2.0.0")
	for _, missing := range []stack.Package{mcpPackage(notes, "^4"), mcpPackage("com.example/other", "")} {
		if _, err := client.Choose(t.Context(), missing, time.Time{}); !errors.Is(err, registry.ErrNotFound) {
			t.Errorf("Choose(%v) error = %v, want ErrNotFound", missing, err)
		}
	}
}

func TestGetSeesADeletionAtOnce(t *testing.T) {
	served, client := startRegistry(t)
	publish(t, served, notes, "1.0.0+a/b")
	if entry, err := client.Get(t.Context(), notes, "1.0.0+a/b"); err != nil || entry.Status != registry.Active ||
		!entry.Published.Equal(day(1)) {
		t.Fatalf("Get = %+v, %v; want the entry as published", entry, err)
	}
	served.SetStatus(notes, "1.0.0+a/b", "deleted", "spam")
	if entry, err := client.Get(t.Context(), notes, "1.0.0+a/b"); err != nil || entry.Status != registry.Deleted ||
		entry.StatusMessage != "spam" {
		t.Errorf("Get = %+v, %v; want the entry deleted as spam", entry, err)
	}
	for _, version := range []string{"2.0.0", ".."} {
		if _, err := client.Get(t.Context(), notes, version); !errors.Is(err, registry.ErrNotFound) {
			t.Errorf("Get(%s) error = %v, want ErrNotFound", version, err)
		}
	}
}

func TestTheCacheServesOnlyOffline(t *testing.T) {
	served, _ := startRegistry(t)
	publish(t, served, notes, "1.0.0", "2.0.0")
	options := registry.Options{URL: served.URL, CacheDir: t.TempDir()}
	if _, err := registry.New(options).Get(t.Context(), notes, "1.0.0"); err != nil {
		t.Fatal(err)
	}
	served.SetDown(true)
	if _, err := registry.New(options).Get(t.Context(), notes, "1.0.0"); !errors.Is(err, source.ErrUnavailable) {
		t.Errorf("in an outage: got %v, want ErrUnavailable", err)
	}
	options.Offline = true
	if _, err := registry.New(options).Get(t.Context(), notes, "1.0.0"); err != nil {
		t.Errorf("offline and cached: got %v", err)
	}
	if _, err := registry.New(options).Get(t.Context(), notes, "2.0.0"); !errors.Is(err, source.ErrOffline) {
		t.Errorf("offline and not cached: got %v, want ErrOffline", err)
	}
}

func TestMalformedResponsesCountAsUnavailable(t *testing.T) {
	for _, body := range []string{
		`<html>Sign in</html>`,
		`{"server": {"name": "com.example/other", "version": "1.0.0"}, "metadata": {"nextCursor": "again"}}`,
	} {
		client := clientWithResponse(t, body)
		_, getErr := client.Get(t.Context(), notes, "1.0.0")
		_, chooseErr := client.Choose(t.Context(), mcpPackage(notes, ""), time.Time{})
		if !errors.Is(getErr, source.ErrUnavailable) || !errors.Is(chooseErr, source.ErrUnavailable) {
			t.Errorf("%s: Get and Choose failed with %v and %v, want ErrUnavailable", body, getErr, chooseErr)
		}
	}
}

func TestACompanyRegistryWithAPathAndAPassword(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if password != "hunter2" || r.URL.EscapedPath() != "/mcp/v0.1/servers/a%2Fb/versions/1" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"server": {"name": "a/b", "version": "1"}}`)
	})
	client := registry.New(registry.Options{URL: strings.Replace(address, "//", "//me:hunter2@", 1) + "/mcp/"})
	if _, err := client.Get(t.Context(), "a/b", "1"); err != nil {
		t.Error(err)
	}
	if _, err := client.Get(t.Context(), "a/b", "2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("Get error = %v, want an error without the password", err)
	}
	_, err := registry.New(registry.Options{URL: "http://registry.example", Offline: true}).Get(t.Context(), "a/b", "1")
	wantError(t, err, "https URL")
}

func TestCheckPackageAndFits(t *testing.T) {
	if err := registry.CheckPackage(mcpPackage(notes, ">=1.2, <2")); err != nil {
		t.Error(err)
	}
	for _, bad := range []stack.Package{
		mcpPackage("notes", ""), mcpPackage("a/b/c", ""), mcpPackage("a/b?x", ""), mcpPackage(notes, "1\n2"),
	} {
		if registry.CheckPackage(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	unfitting := []lock.RegistryEntry{
		{}, {Name: "com.example/mail", Version: "1.0.0"}, {Name: notes, Version: "2.0.0"},
		{Name: notes, Version: "spring"},
	}
	i := slices.IndexFunc(unfitting, func(locked lock.RegistryEntry) bool {
		return registry.Fits(mcpPackage(notes, "^1"), locked)
	})
	if i >= 0 {
		t.Errorf("%v fits ^1", unfitting[i])
	}
}
