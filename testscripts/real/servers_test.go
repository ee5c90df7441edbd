//go:build real && linux

package real

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpm/testscripts/standin"
)

var (
	allServers = flag.Bool("all-servers", false, "run every row of the server matrix, not only the quick ones")
	noUserns   = flag.Bool("no-userns", false, "run the server matrix as on a machine without user namespaces")
)

// serverRow is one real server, and what a user does with it.
type serverRow struct {
	name string
	// source is the argument of "mcpm add", with an exact version. addArgs follow it.
	source  string
	addArgs []string
	// secrets maps each variable that holds a secret to its value.
	secrets map[string]string
	// holdsSecrets marks a server for which "mcpm add" must not broker them.
	holdsSecrets bool
	// quick rows run in CI.
	quick bool
	// condaRuntime gives the user the Node 24 and the Python that the Makefile installs, instead of the system's.
	condaRuntime bool
	// probed marks a server that lists no tools without its service, so that only "mcpm lock --probe" captures them.
	probed bool
	// conditionalTools are in the lock, but the server offers them only with a client capability or an optional
	// variable that the row lacks.
	conditionalTools []string
	// uses tells the manual's readers what the calls work with, apart from routes.
	uses string
	// prepare creates the files or starts the database that the server works with.
	prepare func(*userMachine)
	routes  []standin.Route
	// calls are made in the first session. The second session makes laterCalls if there are any, or else calls again.
	calls, laterCalls []rowCall
	// readDiary is a call that asks for a file in the user's home folder, which the sandbox must refuse.
	readDiary *rowCall
}

// rowCall is a call with its arguments in JSON, and some text that its result must contain.
type rowCall struct{ tool, arguments, want string }

func serverRows() []serverRow {
	return slices.Concat(localRows(), browserRows(), databaseRows(), serviceRows())
}

// packageAndVersion returns the row's source without its version, such as "npm:nx-mcp", and that version.
func (r serverRow) packageAndVersion() (source, version string) {
	at := strings.LastIndex(r.source, "@")
	return r.source[:at], r.source[at+1:]
}

// TestRealServers takes each server from "mcpm add" to a real call. It downloads the row's packages, and then starts
// the test binary again in namespaces with no network, where the same test runs the row.
func TestRealServers(t *testing.T) {
	for _, row := range serverRows() {
		if !row.quick && !*allServers {
			continue
		}
		t.Run(row.name, func(t *testing.T) {
			if os.Getenv(insideVariable) != "" {
				runRow(t, row)
			} else {
				runInNamespaces(t, row, recordPackages(t, row))
			}
		})
	}
}

func runRow(t *testing.T, row serverRow) {
	m := newUserMachine(t, row)
	if row.prepare != nil {
		row.prepare(m)
	}
	m.Mcpm("init", "demo")
	m.Mcpm(append([]string{"add", row.name, row.source}, row.addArgs...)...)
	for variable, value := range row.secrets {
		m.setSecret(variable, value)
	}
	m.checkBrokering()
	lockOutput := m.Mcpm("lock")
	if row.probed {
		lockOutput = m.Mcpm("lock", "--probe", "server."+row.name)
	}
	captured := m.capturedTools(lockOutput)
	m.Mcpm("apply", "--auto-approve")

	m.useServer(captured, row.calls)
	if row.laterCalls == nil {
		row.laterCalls = row.calls
	}
	m.useServer(captured, row.laterCalls)
	m.checkStatus()
	if row.readDiary != nil {
		m.checkDiaryIsRefused(*row.readDiary)
	}
}

// isBrokered reports whether the server gets placeholders. Only a service's secret can be brokered.
func (r serverRow) isBrokered() bool {
	return len(r.secrets) > 0 && len(r.routes) > 0 && !r.holdsSecrets
}

// checkBrokering checks that "mcpm add" gave hosts to each of the row's secrets, or to none.
func (m *userMachine) checkBrokering() {
	want := 0
	if m.row.isBrokered() {
		want = len(m.row.secrets)
	}
	if got := len(regexp.MustCompile(`\bhosts += `).FindAllString(m.Read("project/stack.hcl"), -1)); got != want {
		m.t.Errorf("%d secrets are brokered, want %d", got, want)
	}
}
