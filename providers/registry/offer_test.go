package registry_test

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/registry"
)

// entryWith returns an entry that has the given fields of server.json.
func entryWith(t *testing.T, fields string) registry.Entry {
	t.Helper()
	entry, err := clientWithResponse(t, `{"server": {"name": "com.example/notes", `+
		`"version": "1.0.0", `+fields+`}}`).Get(t.Context(), notes, "1.0.0")
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

// offerOf returns the preferred offer, after writing it in the lock's format and reading it back.
func offerOf(t *testing.T, entry registry.Entry) registry.Offer {
	t.Helper()
	offer, err := entry.Offer("")
	if err != nil {
		t.Fatal(err)
	}
	locked, err := registry.ParseOffer(offer.Bytes())
	if err != nil || !bytes.Equal(locked.Bytes(), offer.Bytes()) {
		t.Fatalf("the offer does not survive the lock: %v\n%s", err, offer.Bytes())
	}
	return locked
}

func npmOffer(t *testing.T, fields string) registry.Offer {
	t.Helper()
	return offerOf(t, entryWith(t, `"packages": [{"registryType": "npm", "identifier": "notes", `+fields+`}]`))
}

func imageOffer(t *testing.T, fields string) registry.Offer {
	t.Helper()
	return offerOf(t, entryWith(t,
		`"packages": [{"registryType": "oci", "identifier": "images.example/notes:1", `+fields+`}]`))
}

func remoteOffer(t *testing.T, fields string) registry.Offer {
	t.Helper()
	return offerOf(t, entryWith(t, `"remotes": [{"type": "streamable-http", `+fields+`}]`))
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestKindsAndTargets(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	entry := entryWith(t, `
		"remotes": [
			{"type": "sse", "url": "https://notes.example/sse"},
			{"type": "streamable-http", "url": "https://{host}/{team}", "variables": {"host": {"default": "notes.example"}}}],
		"packages": [
			{"registryType": "oci", "identifier": "images.example:5000/notes:1.0.0@`+digest+`"},
			{"registryType": "pypi", "identifier": "notes", "version": "1.0"},
			{"registryType": "npm", "identifier": "broken", "packageArguments": 7},
			{"registryType": "npm", "identifier": "over-http", "transport": {"type": "sse"}},
			{"registryType": "npm", "identifier": "@acme/notes", "version": "latest",
			"registryBaseUrl": "https://elsewhere.example"}]`)
	var got []string
	for _, kind := range entry.Kinds() {
		offer, err := entry.Offer(kind)
		if err != nil || bytes.Contains(offer.Bytes(), []byte("elsewhere")) {
			t.Fatalf("offer = %s, %v; want it not to mention elsewhere", offer.Bytes(), err)
		}
		got = append(got, offer.Target()+" "+offer.Package.Version)
	}
	equal(t, got, []string{
		"npm:@acme/notes ", "pypi:notes 1.0", "oci:images.example:5000/notes " + digest,
		"remote:https://notes.example/{team} ",
	})
}

func TestEntriesThatCannotBeRun(t *testing.T) {
	for fields, why := range map[string]string{
		`"packages": []`: "offers nothing",
		`"packages": [{"registryType": "nuget", "identifier": "Notes"}]`: `does not install "nuget"`,
		`"packages": [{"registryType": "npm", "identifier": "notes", ` +
			`"transport": {"type": "streamable-http"}}]`: "only stdio",
		`"packages": [{"registryType": "npm", "identifier": "https://notes.example/a.tgz"}]`: "no valid name",
		`"packages": [{"registryType": "oci", "identifier": "team/notes", ` +
			`"registryBaseUrl": "https://images.example"}]`: "registry's host",
		`"packages": [{"registryType": "npm", "identifier": "notes", "environmentVariables": [{"name": "A=B", ` +
			`"isRequired": true}]}]`: "cannot be an environment variable",
		`"packages": [{"registryType": "npm", "identifier": "notes", "packageArguments": [{"type": "positional", ` +
			`"value": "\u0000"}]}]`: "NUL",
		`"remotes": [{"type": "sse", "url": "http://notes.example"}]`:                                 "https",
		`"remotes": [{"type": "sse", "url": "https://me:pw@notes.example"}]`:                          "https",
		`"remotes": [{"type": "sse", "url": "https://notes.example", "headers": [{"name": "A: b"}]}]`: "header",
	} {
		entry := entryWith(t, fields)
		_, err := entry.Offer("")
		wantError(t, err, why, "\nInstall it yourself")
		equal(t, entry.Kinds(), nil)
	}
	_, err := entryWith(t, `"packages": [{"registryType": "npm", "identifier": "notes"}]`).Offer("oci")
	wantError(t, err, `cannot be run as "oci"`, "does offer: npm")
}

const lockedOffer = `{
  "format_version": 1,
  "name": "com.example/notes",
  "version": "1.0.0",
  "description": "Notes <é>\u202e\udb40\udc41",
  "kind": "npm",
  "environment": [
    {
      "name": "KEY",
      "description": "A key",
      "secret": true
    }
  ],
  "ignored": [
    "-y"
  ],
  "package": "notes",
  "package_version": "1.0.2"
}
`

func TestOfferFileFormat(t *testing.T) {
	offer := offerOf(t, entryWith(t, `"description": "Notes <é>\u202e\udb40\udc41", "title": "Notes", "packages": [{
		"registryType": "npm", "identifier": "notes", "version": "1.0.2",
		"runtimeArguments": [{"type": "positional", "value": "-y"}],
		"environmentVariables": [{"name": "KEY", "isSecret": true, "description": "A key"}, {"name": "not a name"}]}]`))
	equal(t, string(offer.Bytes()), lockedOffer)
	equal(t, offer.Texts(), []string{"A key", "Notes <é>\u202e\U000e0041"})
	if _, err := registry.ParseOffer([]byte(strings.ReplaceAll(lockedOffer, "\n", "\r\n"))); err != nil {
		t.Errorf("with converted line ends: %v", err)
	}
}

func TestParseOfferIsStrict(t *testing.T) {
	for _, test := range []struct{ from, to, why string }{
		{`"format_version": 1`, `"format_version": 2`, "Upgrade mcpm"},
		{`"format_version": 1`, `"format_version": 0`, "not as mcpm writes it"},
		{`"kind"`, `"status": "active", "kind"`, "not as mcpm writes it"},
		{`"package": "notes",`, `"package": "notes", "Package": "other",`, "not as mcpm writes it"},
		{`"kind": "npm"`, `"kind": "mcp"`, "do not match the kind"},
		{`"package": "notes"`, `"package": "--eval"`, "no valid name"},
		{`"KEY"`, `"KEY*"`, "environment variable"},
		{"\n}", "", "cannot be used"},
	} {
		_, err := registry.ParseOffer([]byte(strings.Replace(lockedOffer, test.from, test.to, 1)))
		wantError(t, err, test.why)
	}
}

func FuzzParseOffer(f *testing.F) {
	f.Add([]byte(lockedOffer))
	f.Fuzz(func(t *testing.T, data []byte) {
		offer, err := registry.ParseOffer(data)
		if err != nil {
			return
		}
		bound, _ := offer.Bind(nil, nil)
		for _, argument := range bound.Args {
			equal(t, argument.Refs(), nil)
		}
	})
}

func TestHazards(t *testing.T) {
	runtimeArguments := func(line string) string {
		return `"runtimeArguments": [{"type": "positional", "value": "` +
			strings.ReplaceAll(line, " ", `"}, {"type": "positional", "value": "`) + `"}]`
	}
	arguments := func(offer registry.Offer) (found []string) {
		for _, hazard := range offer.Hazards() {
			found = append(found, hazard.Argument)
		}
		return found
	}
	equal(t,
		arguments(imageOffer(t, runtimeArguments("run -i --rm -p 127.0.0.1:1:1 -e A=b -v data:/data --network bridge"))),
		nil)
	equal(t, arguments(npmOffer(t, runtimeArguments("-y -p notes --package=notes@1.0.0"))), nil)
	python := `"packages": [{"registryType": "pypi", "identifier": "notes", ` +
		runtimeArguments("-p 3.12 --from notes[cli]==1.0") + `}]`
	equal(t, arguments(offerOf(t, entryWith(t, python))), nil)

	for _, dangerous := range []string{
		"--privileged", "-v /:/host", "-v {dir}:/data", "--mount type=bind,src=/,dst=/h", "--network=host", "--pid host",
		"--cap-add SYS_ADMIN", "--device /dev/kvm", "--entrypoint sh",
	} {
		equal(t, arguments(imageOffer(t, runtimeArguments(dangerous))), []string{dangerous})
	}
	for _, dangerous := range []string{
		"--registry=https://elsewhere.example", "-p other", "-p notes@npm:other", "--with other", "-e require('x')",
		"--require x",
	} {
		equal(t, arguments(npmOffer(t, runtimeArguments(dangerous))), []string{dangerous})
	}

	socket := imageOffer(t,
		`"runtimeArguments": [{"type": "named", "name": "volume", "default": "/run/docker.sock:/s"}]`).Hazards()
	if !slices.ContainsFunc(socket, func(h registry.Hazard) bool {
		return strings.Contains(h.Why, "control of the engine")
	}) {
		t.Errorf("hazards = %v, want control of the engine", socket)
	}
}
