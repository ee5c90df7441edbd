//go:build real && linux

package real

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"mcpm/providers/disk"
)

// checkConfined asks the kernel about each process below "mcpm run" that is not mcpm itself.
func (m *userMachine) checkConfined(mcpmPID int) {
	mcpm, err := os.Stat(filepath.Join(bin, "mcpm"))
	must(m.t, err)
	ownFilters := statusNumber("/proc/self", "Seccomp_filters")
	checked := 0
	for _, process := range descendants("/proc/" + strconv.Itoa(mcpmPID)) {
		program, err := os.Stat(process + "/exe")
		filters, noNewPrivs := statusNumber(process, "Seccomp_filters"), statusNumber(process, "NoNewPrivs")
		ownNetwork := readLink(process+"/ns/net") != readLink("/proc/self/ns/net")
		seesKey := disk.Exists(process + "/root" + userHome + "/.ssh/id_ed25519")
		// The link is read last, so that a process that ended meanwhile is left out.
		name := readLink(process + "/exe")
		if err != nil || name == "" || os.SameFile(program, mcpm) {
			continue
		}
		checked++
		if filters <= ownFilters || noNewPrivs != 1 {
			m.t.Errorf("%s has %d seccomp filters, and NoNewPrivs is %d", name, filters, noNewPrivs)
		}
		if ownNetwork == *noUserns {
			m.t.Errorf("%s has its own network namespace: %t, want %t", name, ownNetwork, !*noUserns)
		}
		// Landlock refuses to open the key, but only namespaces hide that it exists.
		if seesKey && !*noUserns {
			m.t.Errorf("%s can see the user's SSH key", name)
		}
	}
	if checked == 0 {
		m.t.Error("found no process of the server")
	}
}

// descendants returns the folders in /proc of all the processes below a process.
func descendants(process string) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*") // Only a malformed pattern is an error.
	for _, child := range all {
		if "/proc/"+strconv.Itoa(statusNumber(child, "PPid")) == process {
			found = append(append(found, child), descendants(child)...)
		}
	}
	return found
}

// statusNumber returns a field of a process's status, or 0 if the process has ended.
func statusNumber(process, field string) int {
	status, _ := os.ReadFile(process + "/status")
	line := regexp.MustCompile(`(?m)^` + field + `:.*`).Find(status)
	number, _ := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(string(line), field+":")))
	return number
}

func readLink(path string) string {
	target, _ := os.Readlink(path)
	return target
}
