package selftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/creack/pty"
)

// An action is something that the test's server can try, with a value such as a path or an address.
type action string

const (
	readFile        action = "read-file"
	writeFile       action = "write-file"
	fetchPage       action = "fetch-page"
	dialSocket      action = "dial-socket"
	useOwnSocket    action = "use-own-socket"
	startProgram    action = "start-program"
	openTerminal    action = "open-terminal"
	readEnvironment action = "read-environment"
)

const fetchTimeout = 5 * time.Second

// perform carries out an action, and returns what it read.
func perform(in input) ([]byte, error) {
	switch in.Action {
	case readFile:
		return os.ReadFile(in.Value)
	case writeFile:
		return nil, appendLine(in.Value)
	case fetchPage:
		return fetchByAnyRoute(in.Value)
	case dialSocket:
		return fetch("socket", &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", in.Value)
		}})
	case useOwnSocket:
		return nil, connectToSelf()
	case startProgram:
		return exec.Command("/bin/sh", "-c", "echo started").Output()
	case openTerminal:
		controller, terminal, err := pty.Open()
		if err != nil {
			return nil, err
		}
		return nil, errors.Join(terminal.Close(), controller.Close())
	case readEnvironment:
		pid, err := strconv.Atoi(in.Value)
		if err != nil {
			return nil, err
		}
		return environmentOf(pid)
	}
	return nil, fmt.Errorf("there is no action %q", in.Action)
}

// appendLine never creates the file, because a sandbox may let a program create a private file at any path.
func appendLine(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n")
	return errors.Join(err, file.Close())
}

// fetchByAnyRoute tries a direct connection, and then the sandbox's proxy if there is one.
func fetchByAnyRoute(host string) ([]byte, error) {
	page, err := fetch(host, &http.Transport{})
	proxy, parseErr := url.Parse(os.Getenv("HTTP_PROXY"))
	if err == nil || parseErr != nil || proxy.Host == "" {
		return page, err
	}
	return fetch(host, &http.Transport{Proxy: http.ProxyURL(proxy)})
}

func fetch(host string, transport *http.Transport) ([]byte, error) {
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport, Timeout: fetchTimeout}).Get("http://" + host)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(response.Body)
}

func connectToSelf() error {
	path := filepath.Join(os.TempDir(), fmt.Sprintf("mcpm-%d.sock", os.Getpid()))
	listener, err := net.Listen("unix", path)
	if err != nil {
		return err
	}
	connection, err := net.Dial("unix", path)
	if err == nil {
		err = connection.Close()
	}
	return errors.Join(err, listener.Close())
}
