package advisories

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/osv"
)

var leaf = []source.Package{{Name: "leaf", Version: "1.0.0"}}

func startOSV(t *testing.T) *osv.Server {
	server := osv.Start()
	t.Cleanup(server.Close)
	return server
}

// clientWithResponses returns a client for a fake service that has only the given answers, by path.
func clientWithResponses(t *testing.T, answers map[string]string) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, ok := answers[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, response)
	}))
	t.Cleanup(server.Close)
	return New(Options{URL: server.URL})
}

func TestQueryBatchesAndPages(t *testing.T) {
	server := startOSV(t)
	var packages []source.Package
	for i := range batchSize + 1 {
		packages = append(packages, source.Package{Name: fmt.Sprint("p", i), Version: "1.0.0"})
	}
	for _, record := range []osv.Record{
		{ID: "MAL-1", Package: "p1000"},
		{ID: "GHSA-c", Package: "p7", Summary: "Leaks", Severity: "high", Fixed: "1.0.1", Aliases: []string{"CVE-1"}},
		{ID: "GHSA-b", Package: "p7", Severity: "medium"},
		{ID: "AAA-1", Package: "p7", Aliases: []string{"CVE-1"}},
		{ID: "GHSA-a", Package: "p7", Aliases: []string{"MAL-2"}},
		{ID: "GHSA-b", Package: "p8", Severity: "medium", Fixed: "2.0.0"},
		{ID: "GHSA-z", Package: "p7", Version: "0.9.0"},
	} {
		record.Ecosystem = "npm"
		server.Add(record)
	}
	want := []Advisory{
		{ID: "MAL-1", Package: "p1000", Version: "1.0.0", Malware: true},
		{ID: "GHSA-a", Package: "p7", Version: "1.0.0", Malware: true},
		{ID: "GHSA-b", Package: "p7", Version: "1.0.0", Severity: Moderate},
		{ID: "GHSA-c", Package: "p7", Version: "1.0.0", Summary: "Leaks", Severity: High, Fixed: "1.0.1"},
		{ID: "GHSA-b", Package: "p8", Version: "1.0.0", Severity: Moderate, Fixed: "2.0.0"},
	}
	got, err := New(Options{URL: server.URL}).Query(t.Context(), "npm", packages)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("Query = %+v, %v; want %+v", got, err, want)
	}
}

func TestRecordsAreCachedUntilModified(t *testing.T) {
	server := startOSV(t)
	options := Options{URL: server.URL, CacheDir: t.TempDir()}
	for _, summary := range []string{"First", "Second"} {
		server.Add(osv.Record{ID: "GHSA-a", Ecosystem: "npm", Package: "leaf", Summary: summary})
		for range 2 {
			got, err := New(options).Query(t.Context(), "npm", leaf)
			if err != nil || len(got) != 1 || got[0].Summary != summary {
				t.Errorf("got %+v, %v, want %s", got, err, summary)
			}
		}
	}
	if requests := server.Requests(); strings.Count(strings.Join(requests, " "), "GET") != 2 {
		t.Errorf("the service got %v, want two GET requests", requests)
	}
}

func TestFailedQueryIsUnavailable(t *testing.T) {
	down := startOSV(t)
	down.SetDown(true)
	batch := func(response string) *Client {
		return clientWithResponses(t, map[string]string{"/v1/querybatch": response})
	}
	for cause, client := range map[string]*Client{
		"503":             New(Options{URL: down.URL}),
		"--offline":       New(Options{URL: down.URL, Offline: true}),
		"not in OSV's":    batch("<html>"),
		"0 results for 1": batch("{}"),
		"100 pages":       batch(`{"results":[{"next_page_token":"again"}]}`),
		"10000":           batch(`{"results":[{"vulns":[` + strings.Repeat(`{"id":"A"},`, maxHits) + `{"id":"A"}]}]}`),
		"404":             batch(`{"results":[{"vulns":[{"id":"GHSA-a"}]}]}`),
	} {
		_, err := client.Query(t.Context(), "npm", leaf)
		if !errors.Is(err, source.ErrUnavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("Query error = %v, want ErrUnavailable with %q", err, cause)
		}
	}
}

func TestMalwareNeedsNoRecord(t *testing.T) {
	client := clientWithResponses(t, map[string]string{"/v1/querybatch": `{"results":[{"vulns":[{"id":"MAL-1"}]}]}`})
	want := []Advisory{{ID: "MAL-1", Package: "leaf", Version: "1.0.0", Malware: true}}
	if got, err := client.Query(t.Context(), "npm", leaf); err != nil || !slices.Equal(got, want) {
		t.Errorf("Query = %+v, %v; want %+v", got, err, want)
	}
}

func TestRecordShapes(t *testing.T) {
	client := clientWithResponses(t, map[string]string{
		"/v1/querybatch":  `{"results":[{"vulns":[{"id":"MAL-1"},{"id":"PYSEC-1"}]}]}`,
		"/v1/vulns/MAL-1": `{"id":"MAL-1","withdrawn":"2026-01-01T00:00:00Z"}`,
		"/v1/vulns/PYSEC-1": `{"id":"PYSEC-1","details":"Runs code.\nMore.","database_specific":{"severity":7},
			"severity":[{"type":"CVSS_V3","score":"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}],
			"affected":[
				{"package":{"ecosystem":"PyPI","name":"other"},"ranges":[{"events":[{"fixed":"1.9.1"}]}]},
				{"package":{"ecosystem":"PyPI","name":"My_Leaf"},"ranges":[
					{"type":"GIT","events":[{"fixed":"2abc"}]},
					{"type":"ECOSYSTEM","events":[{"fixed":"1.8"},{"fixed":"3.0"},{"fixed":"2.10"}]}]}]}`,
	})
	want := []Advisory{
		{ID: "PYSEC-1", Package: "my-leaf", Version: "1.9rc1", Summary: "Runs code.", Severity: Critical, Fixed: "2.10"},
	}
	got, err := client.Query(t.Context(), "PyPI", []source.Package{{Name: "my-leaf", Version: "1.9rc1"}})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("Query = %+v, %v; want %+v", got, err, want)
	}
	var again []Advisory
	data, err := json.Marshal(got)
	if err := errors.Join(err, json.Unmarshal(data, &again)); err != nil || !slices.Equal(again, want) {
		t.Errorf("after a round trip through JSON: got %+v, %v; want %+v", again, err, want)
	}
}

func TestBaseScore(t *testing.T) {
	for vector, want := range map[string]float64{
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H": 9.8,
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H": 10,
		"CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:C/C:H/I:H/A:H": 9.9,
		"CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N": 6.1,
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:U/C:N/I:N/A:H": 6.5,
		"CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N": 3.7,
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:N/I:N/A:N": 0,
		"CVSS:3.1/C:H":                      0,
		"CVSS:4.0/AV:N/AC:L/PR:N/UI:N/VC:H": 0,
	} {
		if got := baseScore(vector); got != want {
			t.Errorf("%s: got %v, want %v", vector, got, want)
		}
	}
}
