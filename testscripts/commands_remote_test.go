package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/testscripts/issuer"
	"mcpm/testscripts/remoteserver"
)

// host is the script command that starts a remote server and sets $URL. Its options are transport:=NAME,
// key:=TOKEN, issuer:=on, issuer:=irregular and tls:=on. With TLS,
// the certificate is in $WORK/hosted.pem and the key's hash in $PIN.
func host(ts *testscript.TestScript, args []string) {
	o, s := parseOptions(args), servicesOf(ts)
	options := remoteserver.Options{
		Transport: remoteserver.Transport(o.values["transport"]), Key: o.values["key"], TLS: o.values["tls"] != "",
	}
	if o.values["issuer"] != "" {
		var behaviour issuer.Options
		if o.values["issuer"] == "irregular" {
			behaviour = issuer.Options{Tenant: "/tenant", NoPKCE: true, RefuseResource: true, NestTokens: true}
		}
		options.Issuer = startIssuer(ts, behaviour)
	}
	s.hosted = remoteserver.Start(options)
	ts.Defer(s.hosted.Close)
	ts.Setenv("URL", s.hosted.URL)
	if options.TLS {
		ts.Setenv("PIN", s.hosted.Pin())
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "hosted.pem"), s.hosted.Certificate(), 0o600))
	}
}

func startIssuer(ts *testscript.TestScript, options issuer.Options) *issuer.Server {
	started := issuer.Start(options)
	ts.Defer(started.Close)
	ts.Setenv("ISSUER", started.URL)
	servicesOf(ts).issuer = started
	return started
}

// changeRemote is the script command "remote". Its forms are "describe TEXT", "fail [FAULT]", "move" (to a new
// issuer), "expire" (the access tokens), "count WHAT" and "tokens".
func changeRemote(ts *testscript.TestScript, args []string) {
	switch s, rest := servicesOf(ts), strings.Join(args[1:], " "); args[0] {
	case "describe":
		s.hosted.ChangeTool(rest)
	case "fail":
		s.hosted.Fail(remoteserver.Fault(rest))
	case "move":
		s.hosted.SetIssuer(startIssuer(ts, issuer.Options{}))
	case "expire":
		s.issuer.Expire()
	case "count":
		fmt.Fprintln(ts.Stdout(), s.issuer.Count(rest))
	case "tokens":
		for _, request := range s.hosted.Requests() {
			fmt.Fprint(ts.Stdout(), request.Header.Get("Authorization"))
		}
	default:
		ts.Fatalf("a remote cannot %s", args[0])
	}
}
