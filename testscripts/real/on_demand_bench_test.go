//go:build real && linux

package real

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpm/testscripts/scratch"
)

const (
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
	listTools   = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n"
	listAllowed = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_allowed_directories",` +
		`"arguments":{}}}` + "\n"
)

// benchSession is a session that has greeted the filesystem server and listed its tools.
type benchSession struct {
	command *exec.Cmd
	stdin   io.WriteCloser
	stdout  *bufio.Reader
}

func openBenchSession(b *testing.B, command *exec.Cmd) benchSession {
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	s := benchSession{command, stdin, bufio.NewReader(stdout)}
	if err := command.Start(); err != nil {
		b.Error(err)
	}
	s.ask(b, handshake, "serverInfo")
	s.ask(b, initialized+listTools, "read_text_file")
	return s
}

func (s benchSession) ask(b *testing.B, request, want string) {
	_, _ = io.WriteString(s.stdin, request) // A failure shows in the reply.
	if reply, err := s.stdout.ReadString('\n'); !strings.Contains(reply, want) {
		b.Errorf("%s: %v, with the reply %q", s.command, err, reply)
	}
}

func (s benchSession) close() { _, _ = s.stdin.Close(), s.command.Wait() }

var pssLine = regexp.MustCompile(`(?m)^Pss: +(\d+) kB`)

// memoryOf returns the proportional set size of a process and its descendants, in MiB.
func memoryOf(pid string) (size float64) {
	summary, _ := os.ReadFile(filepath.Join("/proc", pid, "smaps_rollup"))
	if match := pssLine.FindSubmatch(summary); match != nil {
		kibibytes, _ := strconv.Atoi(string(match[1]))
		size = float64(kibibytes) / 1024
	}
	lists, _ := filepath.Glob(filepath.Join("/proc", pid, "task/*/children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			size += memoryOf(child)
		}
	}
	return size
}

// twentyServers applies twenty guarded and confined filesystem servers. It returns a function for each way to start
// one, which takes the server's number. Nothing has a network, so npx spends no time on the registry.
func twentyServers(b *testing.B) map[string]func(int) *exec.Cmd {
	m := onlineMachine(b)
	blocks := "\nguard \"default\" {}\nconfine \"default\" {}\n"
	for i := range 20 {
		blocks += strings.Replace(filesServer, `"files"`, fmt.Sprintf(`"files-%d"`, i), 1)
	}
	applyStack(m, blocks)
	pinned := filesPackage + "@" + filesVersion
	if output, status := m.Run(m.Command("npx", "-y", "--ignore-scripts", "-p", pinned, "--call", "true")); status != 0 {
		b.Fatal(output)
	}
	entries, _ := filepath.Glob(filepath.Join(m.Home, ".local/share/mcpm/store/*/tree/node_modules", filesPackage,
		"dist/index.js"))
	return map[string]func(int) *exec.Cmd{
		"mcpm": func(i int) *exec.Cmd { return offline(m, "mcpm", "run", fmt.Sprint("demo/files-", i)) },
		"node": func(int) *exec.Cmd { return offline(m, "node", entries[0], m.Project) },
		"npx":  func(int) *exec.Cmd { return offline(m, "npx", "-y", pinned, m.Project) },
	}
}

// offline returns a command that runs as an ordinary user, with no network.
func offline(m *scratch.Machine, argv ...string) *exec.Cmd {
	options := []string{"--map-user=1000", "--map-group=1000", "--net"}
	command := exec.Command("unshare", append(options, argv...)...)
	command.Dir, command.Env = m.Project, append(withoutExtraCAs(m.Env), "npm_config_offline=true")
	return command
}

func BenchmarkOnDemand(b *testing.B) {
	start := twentyServers(b)
	for _, peer := range []string{"node", "npx"} {
		b.Run("twenty-lists/"+peer, func(b *testing.B) {
			memory := map[string][]float64{}
			listAll := func(launcher string) func() time.Duration {
				return func() time.Duration {
					elapsed, size := listTwenty(b, start[launcher])
					memory[launcher] = append(memory[launcher], size)
					return elapsed
				}
			}
			sideBySide(b, peer, listAll("mcpm"), listAll(peer))
			for launcher, sizes := range memory {
				slices.Sort(sizes)
				b.ReportMetric(sizes[len(sizes)/2], launcher+"-MiB")
			}
		})
	}
	// mcpm's time is that of the call alone. Node's also includes its start, the greeting and the list.
	b.Run("first-call", func(b *testing.B) {
		firstCall := func(launcher string) func() time.Duration {
			return func() time.Duration {
				begun := time.Now()
				session := openBenchSession(b, start[launcher](0))
				defer session.close()
				if launcher == "mcpm" {
					begun = time.Now()
				}
				session.ask(b, listAllowed, "Allowed directories")
				return time.Since(begun)
			}
		}
		sideBySide(b, "node", firstCall("mcpm"), firstCall("node"))
	})
}

// listTwenty opens twenty sessions at once. It returns how long the last took to list its tools, and the memory of all
// one second later.
func listTwenty(b *testing.B, start func(int) *exec.Cmd) (elapsed time.Duration, mebibytes float64) {
	var sessions [20]benchSession
	var opening sync.WaitGroup
	begun := time.Now()
	for i := range sessions {
		opening.Go(func() { sessions[i] = openBenchSession(b, start(i)) })
	}
	opening.Wait()
	elapsed = time.Since(begun)
	time.Sleep(time.Second)
	for _, session := range sessions {
		mebibytes += memoryOf(strconv.Itoa(session.command.Process.Pid))
	}
	for _, session := range sessions {
		session.close()
	}
	return elapsed, mebibytes
}
