package testscripts

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/providers/source"
	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/ociregistry"
	"mcpm/testscripts/pypiindex"
	"mcpm/testscripts/scratch"
	"mcpm/testscripts/sigstore"
)

// startRegistry is the script command "registry [TOKEN]", which starts an npm registry and makes it the user's
// default. With a token it imitates a company's registry instead, and the script writes the settings. That registry
// has its own CA in $WORK/ca.pem, and is reachable as $REGISTRY only through $PROXY.
func startRegistry(ts *testscript.TestScript, args []string) {
	settings := npmregistry.Options{Token: strings.Join(args, ""), TLS: len(args) > 0}
	started := npmregistry.Start(settings)
	ts.Defer(started.Close)
	servicesOf(ts).npm = started
	if !settings.TLS {
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("HOME"), ".npmrc"), []byte("registry="+started.URL+"/\n"), 0o600))
		return
	}
	proxy := npmregistry.StartProxy()
	ts.Defer(proxy.Close)
	ts.Setenv("PROXY", proxy.URL)
	ts.Setenv("REGISTRY", strings.TrimPrefix(started.ProxiedURL, "https:"))
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "ca.pem"), started.CAPEM(), 0o600))
}

// publish is the script command "publish NAME VERSION [DEPENDENCY=RANGE | script:EVENT=LINE]...", which releases
// the test server on npm. Its options are age, by, subject, note (which changes the bytes), entry (the mcpName),
// about (the description) and says (a file of replies, which selects the scripted server).
func publish(ts *testscript.TestScript, args []string) {
	o, npm := parseOptions(args[2:]), servicesOf(ts).npm
	manifest := scratch.Manifest{
		Name: args[0], Version: args[1], MCPName: o.values["entry"], Description: o.values["about"],
		Dependencies: map[string]string{}, Scripts: map[string]string{},
	}
	if file := o.values["says"]; file != "" {
		manifest.Replies = ts.ReadFile(file)
	}
	for _, word := range o.operands {
		key, value, _ := strings.Cut(word, "=")
		if event, ok := strings.CutPrefix(key, "script:"); ok {
			manifest.Scripts[event] = value
		} else {
			manifest.Dependencies[key] = value
		}
	}
	ts.Check(scratch.Publish(npm, manifest, o.releaseTime(ts), o.values["note"]))
	subject := "pkg:npm/" + strings.Replace(args[0], "@", "%40", 1) + "@" + args[1]
	bundle := o.bundle(ts, sigstore.Statement{Name: subject, Algorithm: "sha512", Digest: npm.Digest(args[0], args[1])})
	if bundle != nil {
		npm.Attest(args[0], args[1], bundle)
	}
}

// changeNPM is the script command "npm tamper|deprecate|unpublish NAME VERSION" or "npm mirror on|off".
func changeNPM(ts *testscript.TestScript, args []string) {
	switch npm := servicesOf(ts).npm; args[0] {
	case "tamper":
		npm.Tamper(args[1], args[2])
	case "deprecate":
		npm.Deprecate(args[1], args[2], "Use something else")
	case "unpublish":
		npm.Unpublish(args[1], args[2])
	case "mirror":
		npm.SetMirror(args[1] == "on")
	default:
		ts.Fatalf("npm cannot %s", args[0])
	}
}

// requests is the script command that prints the requests that the npm registry has received.
func requests(ts *testscript.TestScript, _ []string) {
	fmt.Fprintln(ts.Stdout(), strings.Join(servicesOf(ts).npm.Requests(), "\n"))
}

const pythonServer = `import importlib.metadata, json, sys

def main():
    for line in sys.stdin:
        packages = sorted(f"{d.name}@{d.version}" for d in importlib.metadata.distributions())
        result = {"packages": packages, "args": sys.argv[1:]}
        reply = {"jsonrpc": "2.0", "id": json.loads(line).get("id"), "result": result}
        print(json.dumps(reply, separators=(",", ":")), flush=True)
`

// wheel is the script command "wheel NAME VERSION [REQUIREMENT]...", which releases a Python server. Its options
// are age, by, extra (the name of one), script (the name of a second console script) and file (the name of a
// script in .data/scripts).
func wheel(ts *testscript.TestScript, args []string) {
	o, pypi, name, version := parseOptions(args[2:]), servicesOf(ts).pypi, args[0], args[1]
	scripts := map[string]string{name: name + ":main", cmp.Or(o.values["script"], name): name + ":main"}
	files := map[string][]byte{name + ".py": []byte(pythonServer)}
	if file := o.values["file"]; file != "" {
		files[name+"-"+version+".data/scripts/"+file] = []byte("#!python\nimport " + name + "\n" + name + ".main()\n")
	}
	ts.Check(pypi.Publish(pypiindex.Release{
		Name: name, Version: version, Requires: o.operands, Released: o.releaseTime(ts),
		Extras: []string{o.values["extra"]}, Scripts: scripts, Files: files,
	}))
	file, digest := pypi.Wheel(name, version)
	statement := sigstore.Statement{
		Name: file, Algorithm: "sha256", Digest: digest, PredicateType: "https://docs.pypi.org/attestations/publish/v1",
	}
	if bundle := o.bundle(ts, statement); bundle != nil {
		ts.Check(pypi.Attest(name, version, bundle))
	}
}

// changePyPI is the script command "pypi tamper|yank NAME VERSION" or "pypi quarantine NAME".
func changePyPI(ts *testscript.TestScript, args []string) {
	switch pypi := servicesOf(ts).pypi; args[0] {
	case "tamper":
		pypi.Tamper(args[1], args[2])
	case "yank":
		pypi.Yank(args[1], args[2], "Broken")
	case "quarantine":
		pypi.SetStatus(args[1], "quarantined", "")
	default:
		ts.Fatalf("pypi cannot %s", args[0])
	}
}

// image is the script command "image REPOSITORY TAG", which pushes an image to $IMAGES and sets $DIGEST. The option
// note changes its bytes. Each run with the option by adds a signature: a bundle, or with as:=legacy or as:=key one
// in cosign's older format. The option to names another repository for the signature.
func image(ts *testscript.TestScript, args []string) {
	o, images := parseOptions(args[2:]), servicesOf(ts).images
	digest := images.Push(args[0], args[1], ociregistry.Image{
		Files: map[string]string{"server": args[1] + o.values["note"]}, Entrypoint: []string{"/server"},
	})
	ts.Setenv("DIGEST", digest)
	raw, err := hex.DecodeString(strings.TrimPrefix(digest, "sha256:"))
	ts.Check(err)
	statement := sigstore.Statement{Name: images.Host + "/" + args[0], Algorithm: "sha256", Digest: raw}
	switch format := o.values["as"]; {
	case format != "":
		payload, annotations := servicesOf(ts).sigstore.SignLegacy(o.withSigner(ts, statement))
		if format == "key" {
			annotations = map[string]string{source.SignatureAnnotation: annotations[source.SignatureAnnotation]}
		}
		images.AttachLegacy(cmp.Or(o.values["to"], args[0]), digest, payload, annotations)
	case o.values["by"] != "":
		images.Attach(args[0], digest, o.bundle(ts, statement))
	}
}
