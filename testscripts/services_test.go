package testscripts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/spec/lock"
	"mcpm/testscripts/issuer"
	"mcpm/testscripts/mcpregistry"
	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/ociregistry"
	"mcpm/testscripts/osv"
	"mcpm/testscripts/otlpreceiver"
	"mcpm/testscripts/pypiindex"
	"mcpm/testscripts/remoteserver"
	"mcpm/testscripts/sigstore"
)

// services are one script's loopback servers.
type services struct {
	npm      *npmregistry.Registry
	pypi     *pypiindex.Index
	images   *ociregistry.Registry
	osv      *osv.Server
	catalog  *mcpregistry.Catalog
	sigstore *sigstore.Authority
	hosted   *remoteserver.Server
	issuer   *issuer.Server
	receiver *otlpreceiver.Receiver
	// privateSigstore is not in the trusted root that a script starts with.
	privateSigstore *sigstore.Authority
	// releases counts the script's releases, so that each gets a later date.
	releases int
}

type servicesKey struct{}

func servicesOf(ts *testscript.TestScript) *services { return ts.Value(servicesKey{}).(*services) }

func startServices(env *testscript.Env) error {
	s := &services{
		pypi: pypiindex.Start(pypiindex.Options{}), images: ociregistry.Start(ociregistry.Options{}),
		osv: osv.Start(), catalog: mcpregistry.Start(), sigstore: sigstore.New(), privateSigstore: sigstore.NewPrivate(),
	}
	for _, stop := range []func(){s.pypi.Close, s.images.Close, s.osv.Close, s.catalog.Close} {
		env.Defer(stop)
	}
	env.Values[servicesKey{}] = s
	env.Setenv("UV_DEFAULT_INDEX", s.pypi.URL)
	env.Setenv("IMAGES", s.images.Host)
	env.Setenv("MCPM_OSV_URL", s.osv.URL)
	env.Setenv("MCPM_REGISTRY_URL", s.catalog.URL)
	env.Setenv("MCPM_TRUSTED_ROOT", filepath.Join(env.WorkDir, ".trusted_root.json"))
	env.Setenv("TOMORROW", time.Now().AddDate(0, 0, 1).UTC().Format(time.DateOnly))
	env.Setenv("PRIVATE_ROOT", filepath.Join(env.WorkDir, ".private_root.json"))
	return errors.Join(os.WriteFile(env.Getenv("MCPM_TRUSTED_ROOT"), s.sigstore.TrustedRoot(), 0o644),
		os.WriteFile(env.Getenv("PRIVATE_ROOT"), s.privateSigstore.TrustedRoot(), 0o644))
}

// options holds a script command's arguments. Arguments of the form key:=value are in values, and the others in
// operands.
type options struct {
	values   map[string]string
	operands []string
}

func parseOptions(args []string) options {
	parsed := options{values: map[string]string{}}
	for _, arg := range args {
		if key, value, ok := strings.Cut(arg, ":="); ok {
			parsed.values[key] = value
		} else {
			parsed.operands = append(parsed.operands, arg)
		}
	}
	return parsed
}

// releaseTime returns a date long ago, one day after the script's previous release. The options age:=DURATION and
// age:=unknown override it.
func (o options) releaseTime(ts *testscript.TestScript) time.Time {
	s := servicesOf(ts)
	s.releases++
	switch age := o.values["age"]; age {
	case "":
		return time.Date(2026, time.January, s.releases, 0, 0, 0, 0, time.UTC)
	case "unknown":
		return time.Time{}
	default:
		duration, err := time.ParseDuration(age)
		ts.Check(err)
		return time.Now().Add(-duration)
	}
}

// bundle signs a statement as the repository in by:=OWNER/REPOSITORY, or returns nil without that option. With
// authority:=private, the signature comes from the Sigstore whose root is in $PRIVATE_ROOT.
func (o options) bundle(ts *testscript.TestScript, statement sigstore.Statement) []byte {
	if o.values["by"] == "" {
		return nil
	}
	authority := servicesOf(ts).sigstore
	if o.values["authority"] == "private" {
		authority = servicesOf(ts).privateSigstore
	}
	bundle, err := authority.Sign(o.withSigner(ts, statement))
	ts.Check(err)
	return bundle
}

// withSigner fills in a statement from the options by, workflow, subject (its name) and signed (how long ago).
func (o options) withSigner(ts *testscript.TestScript, statement sigstore.Statement) sigstore.Statement {
	repository := o.values["by"]
	owner, _, _ := strings.Cut(repository, "/")
	ago, err := time.ParseDuration(cmp.Or(o.values["signed"], "0s"))
	ts.Check(err)
	statement.Name, statement.At = cmp.Or(o.values["subject"], statement.Name), time.Now().Add(-ago)
	statement.Builder = lock.Builder{
		Issuer:       sigstore.GitHub,
		Repository:   "https://github.com/" + repository,
		RepositoryID: fmt.Sprintf("%x", repository),
		OwnerID:      fmt.Sprintf("%x", owner),
		Workflow:     ".github/workflows/" + cmp.Or(o.values["workflow"], "release.yml"),
	}
	return statement
}

// advise is the script command "advise ID ECOSYSTEM PACKAGE VERSION [severity:=WORD] [fixed:=VERSION]", which
// publishes an advisory.
func advise(ts *testscript.TestScript, args []string) {
	o := parseOptions(args[4:])
	servicesOf(ts).osv.Add(osv.Record{
		ID: args[0], Ecosystem: args[1], Package: args[2], Version: args[3],
		Summary: "It does harm", Severity: o.values["severity"], Fixed: o.values["fixed"],
	})
}

// list is the script command for the MCP registry. "list FILE" publishes a server.json, and "list NAME VERSION
// STATUS" changes an entry's status.
func list(ts *testscript.TestScript, args []string) {
	if len(args) == 3 {
		servicesOf(ts).catalog.SetStatus(args[0], args[1], args[2], "No longer kept up")
		return
	}
	ts.Check(servicesOf(ts).catalog.Put([]byte(ts.ReadFile(args[0])), options{}.releaseTime(ts)))
}

// outage is the script command "outage npm|osv|catalog|images on|off", which takes a service down or brings it
// back.
func outage(ts *testscript.TestScript, args []string) {
	s := servicesOf(ts)
	map[string]func(bool){
		"npm": s.npm.SetDown, "osv": s.osv.SetDown, "catalog": s.catalog.SetDown, "images": s.images.SetDown,
	}[args[0]](args[1] == "on")
}
