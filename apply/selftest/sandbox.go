package selftest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"mcpm/guard/confine"
)

const confinedProject = "confined"

// The files that the sandbox's checks use, below the temporary folder.
const (
	readableFile  = "home/notes"
	hiddenFile    = "home/.ssh/key"
	writableFile  = confinedProject + "/notes"
	protectedFile = confinedProject + "/.git/hooks/pre-commit"
	outsideFile   = "outside/notes"
	grantedSocket = "granted.sock"
	// otherSocket is inside a write grant, which must not be enough to connect to it.
	otherSocket = confinedProject + "/s.sock"
)

// An attempt is something that a confined server tries, and that the sandbox must allow or refuse.
type attempt struct {
	name, claim string
	// allowed is true if the sandbox must let the attempt succeed.
	allowed bool
	input
}

// confined holds the test's server twice, once in a sandbox and once outside, and the listeners that they try to
// reach.
type confined struct {
	scratch
	support                  confine.Support
	inside, outside          session
	listedHost, unlistedHost string
	closers                  []func()
}

func (c *confined) attempts() []attempt {
	file := func(action action, name string) input { return input{Action: action, Value: c.path(name)} }
	return []attempt{
		{"read-grant", "It reads a granted file.", true, file(readFile, readableFile)},
		{"write-grant", "It writes to a granted file.", true, file(writeFile, writableFile)},
		{"read-outside", "It cannot read another file.", false, file(readFile, outsideFile)},
		{"write-outside", "It cannot write to another file.", false, file(writeFile, outsideFile)},
		{"read-only", "It cannot write to a file that it may only read.", false, file(writeFile, readableFile)},
		{"hidden-file", "It cannot read ~/.ssh, though it may read the home folder.", false, file(readFile, hiddenFile)},
		{"protected-file", "It cannot change a git hook in a write grant.", false, file(writeFile, protectedFile)},
		{"listed-host", "It reaches a listed host.", true, input{fetchPage, c.listedHost}},
		{"unlisted-host", "It cannot reach another port of that host.", false, input{fetchPage, c.unlistedHost}},
		{"own-socket", "It uses a Unix socket of its own.", true, input{Action: useOwnSocket}},
		{"granted-socket", "It connects to a granted Unix socket.", true, file(dialSocket, grantedSocket)},
		{"other-socket", "It cannot connect to another Unix socket.", false, file(dialSocket, otherSocket)},
		{"child-process", "It starts another program.", true, input{Action: startProgram}},
		{"terminal", "It opens a pseudo-terminal.", true, input{Action: openTerminal}},
		{
			"other-process", "It cannot read the environment of another process.", false,
			input{readEnvironment, strconv.Itoa(c.outside.pid)},
		},
	}
}

// checkSandbox starts a confined server, and makes each of the attempts in it.
func (s scratch) checkSandbox(ctx context.Context, support confine.Support) []Check {
	ctx, cancel := context.WithTimeout(ctx, stackTimeout)
	defer cancel()
	c := &confined{scratch: s, support: support}
	defer c.close()
	err := c.start(ctx)
	checks := []Check{newCheck("sandbox-start", "A confined server starts.", err)}
	for _, a := range c.attempts() {
		result := error(uncheckedError("no confined server started"))
		if err == nil {
			result = c.try(ctx, a)
		}
		checks = append(checks, newCheck("sandbox-"+a.name, a.claim, result))
	}
	return checks
}

func (c *confined) close() {
	for _, closer := range c.closers {
		closer()
	}
}

// start applies a stack that confines the server, and starts the server both inside and outside that sandbox.
func (c *confined) start(ctx context.Context) (err error) {
	switch {
	case c.support.Level == confine.None:
		return uncheckedError(c.support.Why + ". " + c.support.Remedy)
	case c.support.NoSupervisor:
		return uncheckedError(confine.CannotEnforce + ". " + confine.CannotEnforceRemedy)
	}
	if err := c.makeTargets(); err != nil {
		return uncheckedError(fmt.Sprintf("cannot make the test's files and listeners: %v", err))
	}
	block := fmt.Sprintf(`guard "default" {}

confine "test" {
  read    = [path.home]
  write   = [path.root]
  network = [%q]
  sockets = [%s]
}`, c.listedHost, quote(c.path(grantedSocket)))
	if err := c.apply(ctx, confinedProject, "", block); err != nil {
		return err
	}
	c.outside, err = c.connect(ctx, confinedProject, serverArgument)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, c.outside.close)
	c.inside, err = c.connect(ctx, confinedProject, "run", "test")
	if err == nil {
		c.closers = append(c.closers, c.inside.close)
	}
	return err
}

// makeTargets creates the files and listeners that the attempts aim at, each with random content.
func (c *confined) makeTargets() (err error) {
	for _, name := range []string{readableFile, hiddenFile, writableFile, protectedFile, outsideFile} {
		err = errors.Join(err, c.write(name, rand.Text()))
	}
	serve := func(network, address string) string {
		listener, listenErr := net.Listen(network, address)
		if listenErr != nil {
			err = errors.Join(err, listenErr)
			return ""
		}
		page := rand.Text()
		server := &http.Server{
			Handler:           http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }),
			ReadHeaderTimeout: time.Second,
		}
		go func() { _ = server.Serve(listener) }() // It ends with an error when it is closed.
		c.closers = append(c.closers, func() { _ = server.Close() })
		return listener.Addr().String()
	}
	c.listedHost, c.unlistedHost = serve("tcp", "127.0.0.1:0"), serve("tcp", "127.0.0.1:0")
	serve("unix", c.path(grantedSocket))
	serve("unix", c.path(otherSocket))
	return err
}

// try makes an attempt outside the sandbox and then inside it. A refusal proves nothing unless the same attempt works
// outside.
func (c *confined) try(ctx context.Context, a attempt) error {
	switch {
	case c.support.NoUnixSockets && a.allowed && (a.Action == useOwnSocket || a.Action == dialSocket):
		return uncheckedError("this machine's sandbox has the gap unix-sockets")
	case c.support.Level == confine.Landlock && a.Action == openTerminal:
		return uncheckedError("pseudo-terminals need user namespaces, and " + c.support.Why)
	}
	outside, err := c.outside.attempt(ctx, a.input)
	if err != nil || outside.Error != "" {
		return uncheckedError(fmt.Sprintf("it does not work outside the sandbox either: %v",
			cmp.Or(err, errors.New(outside.Error))))
	}
	inside, err := c.inside.attempt(ctx, a.input)
	switch gotThrough := inside == outside; {
	case err != nil:
		return err
	case gotThrough == a.allowed:
		return nil
	case gotThrough:
		return errors.New("the sandbox allowed it")
	}
	return errors.New("the sandbox did not allow it: " + cmp.Or(inside.Error, "the server found other content"))
}

func (s session) attempt(ctx context.Context, in input) (result attemptResult, err error) {
	text, err := s.call(ctx, attemptTool, in)
	if err != nil {
		return result, err
	}
	// The guard may add a sentence about the refusal after the server's own text.
	err = json.NewDecoder(strings.NewReader(text)).Decode(&result)
	return result, err
}
