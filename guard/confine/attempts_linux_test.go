package confine_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine"
	"mcpm/spec/stack"
)

// TestMain lets the test binary be the confined program, or the mcpm that confines it.
func TestMain(m *testing.M) {
	confine.Main()
	switch args := slices.Concat(os.Args[1:], []string{""}); args[0] {
	case "attempt":
		for _, line := range os.Args[2:] {
			words := append(strings.Fields(line), "", "")
			fmt.Println(attempts[words[0]](words[1], words[2]))
		}
	case "linger":
		linger(args[1] == "parent")
	case "launch":
		self, _ := os.Executable()
		status, err := confine.Run(context.Background(), confine.Sandbox{Level: confine.Level(args[1]), Tier: stack.Strict},
			confine.Command{
				Path: self, Args: []string{"linger", "parent"}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
			})
		if err != nil {
			panic(err)
		}
		os.Exit(status)
	default:
		// The gateway looks up each listed name, and no test may ask the machine's DNS server.
		net.DefaultResolver.PreferGo = true
		net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.ErrUnsupported
		}
		m.Run()
	}
}

// linger ignores SIGTERM, exits on SIGUSR1, and leaves a child in another session that keeps the output open.
func linger(parent bool) {
	signal.Ignore(syscall.SIGTERM)
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGUSR1)
	if parent {
		child := exec.Command(os.Args[0], "linger")
		child.Stdout, child.Stderr, child.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setsid: true}
		if err := child.Start(); err != nil {
			panic(err)
		}
	} else {
		fmt.Println("ready")
	}
	select {
	case <-quit:
		os.Exit(42)
	case <-time.After(time.Minute):
		fmt.Println("survived")
	}
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func outcome[T any](_ T, err error) error { return err }

var attempts = map[string]func(a, b string) error{
	"read":     func(path, _ string) error { return outcome(os.ReadFile(os.ExpandEnv(path))) },
	"write":    func(path, _ string) error { return os.WriteFile(os.ExpandEnv(path), []byte("changed"), 0o600) },
	"truncate": func(path, _ string) error { return os.Truncate(path, 0) },
	"remove":   func(path, _ string) error { return os.Remove(path) },
	"setuid":   func(path, _ string) error { return unix.Chmod(path, 0o4755) },
	"chmod":    func(path, _ string) error { return unix.Chmod(path, 0o666) },
	"fchmod":   func(path, _ string) error { return must(os.Open(path)).Chmod(0o666) },
	"mkdir":    func(path, _ string) error { return os.Mkdir(path, 0o755) },
	"reopen": func(path, _ string) error {
		return os.WriteFile(fmt.Sprint("/proc/self/fd/", must(unix.Open(path, unix.O_RDONLY, 0))), nil, 0o600)
	},
	"acl": func(path, _ string) error {
		const everyoneMayAll = "\x02\x00\x00\x00" + "\x01\x00\x07\x00\xff\xff\xff\xff" +
			"\x04\x00\x07\x00\xff\xff\xff\xff" + "\x20\x00\x07\x00\xff\xff\xff\xff"
		return unix.Setxattr(path, "system.posix_acl_access", []byte(everyoneMayAll), 0)
	},
	"symlink": os.Symlink,
	"race":    race,
	"churn":   churn,
	"rename":  os.Rename,
	"link":    os.Link,
	"dial":    func(network, address string) error { return outcome(net.Dial(network, address)) },
	"signal":  func(pid, _ string) error { return unix.Kill(number(pid), unix.SIGCONT) },
	"socket": func(kind, protocol string) error {
		return outcome(unix.Socket(unix.AF_INET, number(kind), number(protocol)))
	},
	"datagram": func(_, _ string) error { return outcome(unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)) },
	"keyring":  func(_, _ string) error { return outcome(unix.KeyctlGetKeyringID(unix.KEY_SPEC_THREAD_KEYRING, true)) },
	"inherit":  func(fd, _ string) error { return outcome(unix.FcntlInt(uintptr(number(fd)), unix.F_GETFD, 0)) },
	"helper": func(file, _ string) error {
		return outcome(os.ReadFile(fmt.Sprintf("/proc/%d/%s", os.Getppid(), file)))
	},
	"mutiny": func(_, _ string) error { return unix.Kill(os.Getppid(), unix.SIGCONT) },
	"pause": func(_, _ string) error {
		return outcome(bufio.NewReader(os.Stdin).ReadString('\n'))
	},
	"capability": func(_, _ string) error {
		var sets [2]unix.CapUserData
		err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
		if err != nil || sets[0].Permitted|sets[1].Permitted != 0 {
			return nil
		}
		return errors.New("none")
	},
	"child": func(_, _ string) error {
		child := exec.Command("/bin/sleep", "60")
		if err := child.Start(); err != nil {
			return err
		}
		return child.Process.Kill()
	},
	"get": func(address, _ string) error { return get(nil, address) },
	"proxy": func(address, _ string) error {
		if os.Getenv("HTTP_PROXY") == "" {
			return get(nil, address)
		}
		return get(func(*http.Request) (*url.URL, error) { return url.Parse(os.Getenv("HTTP_PROXY")) }, address)
	},
	"listen": func(_, _ string) error { return outcome(net.Listen("tcp", "127.0.0.1:0")) },
	"talk": func(path, _ string) error {
		listener, err := net.Listen("unix", os.ExpandEnv(path))
		if err != nil {
			return err
		}
		_, err = net.Dial("unix", os.ExpandEnv(path))
		if err == nil {
			_, err = listener.Accept()
		}
		return err
	},
	"smuggle": func(socket, path string) error {
		path = os.ExpandEnv(path)
		if os.Link(socket, path) != nil {
			_ = os.Rename(socket, path)
		}
		return outcome(net.Dial("unix", path))
	},
	"swap": swapAddress,
}

func get(proxy func(*http.Request) (*url.URL, error), address string) error {
	client := http.Client{Transport: &http.Transport{Proxy: proxy}}
	response, err := client.Get("http://" + address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "reached" {
		return errors.New(response.Status)
	}
	return nil
}
