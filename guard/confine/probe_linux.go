package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"mcpm/guard/confine/syscalls"
	"mcpm/spec/stack"
)

// minLandlockABI is the first version of Landlock that can confine files without namespaces. Earlier versions let
// any file be truncated.
const minLandlockABI = 3

// Probe tries an empty sandbox at each level, best first, and returns the first level that works. With namespaces,
// mounts and seccomp confine files and sockets, so Landlock is needed only to exclude paths from a grant.
func Probe() Support {
	const withNamespace, withoutNamespace = true, false
	support := Support{Level: Namespaces, ABI: landlockABI()}
	supervised, err := tryLevel(Namespaces)
	if err == nil {
		support.NoSupervisor = !supervised || support.ABI < supervisorABI
		support.NoUnixSockets = !supervised || !syscalls.CanUseSockets(withNamespace)
		return support
	}
	support.Level, support.NoUnixSockets = Landlock, !syscalls.CanUseSockets(withoutNamespace)
	support.Why, support.Remedy = explainNamespaces(err)
	if support.ABI < minLandlockABI {
		support.Level = None
		support.Why += fmt.Sprintf(", and the kernel lacks version %d of Landlock", minLandlockABI)
		support.Remedy += " Linux 6.2 or later with Landlock switched on confines without them."
	} else if _, err := tryLevel(Landlock); err != nil {
		support.Level = None
		support.Why += fmt.Sprintf(", and Landlock with seccomp failed (%v)", err)
	}
	return support
}

// tryLevel sets up a sandbox that runs no program. supervised is true if it got a seccomp supervisor.
func tryLevel(level Level) (supervised bool, err error) {
	_, supervised, err = run(context.Background(), Sandbox{Level: level, Tier: stack.Strict}, Command{}, nil)
	return supervised, err
}

// explainNamespaces returns the most likely reason why setting up namespaces failed with err.
func explainNamespaces(err error) (why, remedy string) {
	hostFiles := statCache{}
	switch {
	case readSysctl("kernel/apparmor_restrict_unprivileged_userns") == "1" && os.Geteuid() != 0:
		return "AppArmor withholds user namespaces",
			`An administrator can allow them with an AppArmor profile that gives mcpm's path the rule "userns,".`
	case readSysctl("kernel/unprivileged_userns_clone") == "0":
		return "user namespaces are switched off",
			"An administrator can set the sysctl kernel.unprivileged_userns_clone to 1."
	case errors.Is(err, syscall.ENOSPC):
		return "user namespaces are switched off", "An administrator can raise the sysctl user.max_user_namespaces."
	case hostFiles.exists("/.dockerenv") || hostFiles.exists("/run/.containerenv"):
		return "this container withholds user namespaces",
			"Run mcpm outside it, or in a container that allows user namespaces and a new /proc."
	default:
		return fmt.Sprintf("user namespaces do not work here (%v)", err),
			"Use Linux 5.12 or later with user namespaces switched on."
	}
}

func readSysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(value))
}
