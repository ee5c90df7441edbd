package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/testscripts/registry"
	"mcpm/testscripts/scratch"
)

type registriesKey struct{}

// registries holds a script's latest registry, which the other verbs address.
type registries map[string]*registry.Registry

func latest(ts *testscript.TestScript) *registry.Registry {
	return ts.Value(registriesKey{}).(registries)["latest"]
}

// registry [TOKEN] starts a registry and makes it the user's. With a token it
// is a company's instead: it has a CA of its own in $WORK/ca.pem, is reached
// as $REGISTRY only through $PROXY, and the script writes the settings.
func startRegistry(ts *testscript.TestScript, args []string) {
	options := registry.Options{Token: strings.Join(args, ""), TLS: len(args) > 0}
	started := registry.Start(options)
	ts.Defer(started.Close)
	ts.Value(registriesKey{}).(registries)["latest"] = started
	if !options.TLS {
		ts.Setenv("REGISTRY", started.URL)
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("HOME"), ".npmrc"), []byte("registry="+started.URL+"/\n"), 0o600))
		return
	}
	proxy := registry.StartProxy()
	ts.Defer(proxy.Close)
	ts.Setenv("PROXY", proxy.URL)
	ts.Setenv("REGISTRY", strings.TrimPrefix(started.ProxiedURL, "https:"))
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "ca.pem"), started.CAPEM(), 0o600))
}

// publish NAME VERSION [DEPENDENCY=RANGE | script:EVENT=LINE | note:=TEXT]...
// releases the test server, a day after the release before it.
func publish(ts *testscript.TestScript, args []string) {
	manifest := scratch.Manifest{Name: args[0], Version: args[1], Dependencies: map[string]string{}, Scripts: map[string]string{}}
	var note string
	for _, option := range args[2:] {
		key, value, _ := strings.Cut(option, "=")
		if event, ok := strings.CutPrefix(key, "script:"); ok {
			manifest.Scripts[event] = value
		} else if key == "note:" {
			note = value
		} else {
			manifest.Dependencies[key] = value
		}
	}
	ts.Setenv("RELEASES", ts.Getenv("RELEASES")+".")
	released := time.Date(2026, time.January, len(ts.Getenv("RELEASES")), 0, 0, 0, 0, time.UTC)
	ts.Check(scratch.Publish(latest(ts), manifest, released, note))
}

// tamper NAME VERSION has the registry serve other bytes than it announces.
func tamper(ts *testscript.TestScript, args []string) { latest(ts).Tamper(args[0], args[1]) }

// requests prints what the registry has been asked so far.
func requests(ts *testscript.TestScript, _ []string) {
	fmt.Fprintln(ts.Stdout(), strings.Join(latest(ts).Requests(), "\n"))
}
