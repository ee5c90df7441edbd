package testscripts

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/osv"
	"mcpm/testscripts/scratch"
)

// TestSlowOSVStillStopsMalware has OSV take all of the 35 seconds that it allows itself for a batch.
func TestSlowOSVStillStopsMalware(t *testing.T) {
	advisories, npm := osv.Start(), npmregistry.Start(npmregistry.Options{})
	t.Cleanup(advisories.Close)
	t.Cleanup(npm.Close)
	advisories.Add(osv.Record{ID: "MAL-2026-1", Ecosystem: "npm", Package: "mail", Version: "1.0.0"})
	if err := scratch.Publish(npm, scratch.Manifest{Name: "mail", Version: "1.0.0"}, time.Time{}, ""); err != nil {
		t.Fatal(err)
	}
	address, _ := url.Parse(advisories.URL)
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			time.Sleep(35 * time.Second)
		}
		httputil.NewSingleHostReverseProxy(address).ServeHTTP(w, r)
	}))
	t.Cleanup(slow.Close)

	m := scratch.New(t, bin)
	m.Env = append(m.Env, "MCPM_OSV_URL="+slow.URL, "npm_config_registry="+npm.URL)
	// Under this policy, an answer that mcpm did not wait for would let the package in.
	m.Write("project/stack.hcl", `stack "demo" {}
		policy { advisories = "optional" }
		server "mail" { source = "npm:mail" }`)
	var output bytes.Buffer
	apply := m.Command("mcpm", "apply", "--auto-approve")
	apply.Stdout, apply.Stderr = &output, &output
	if err := apply.Start(); err != nil {
		t.Fatal(err)
	}
	// The wait passes while other tests run, because a parallel test is paused here until the serial ones are done.
	t.Parallel()
	err := apply.Wait()
	if apply.ProcessState.ExitCode() != 3 || !strings.Contains(output.String(), "brings in known malware") {
		t.Errorf("want the package refused as malware, got %v:\n%s", err, &output)
	}
}
