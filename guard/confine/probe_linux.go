package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"mcpm/spec/stack"
)

// leastABI is the first version of Landlock that confines files by itself: earlier ones let any file be truncated.
const leastABI = 3

// Probe sets up an empty sandbox at each level, from the best, and returns the first that works.
// Namespaces need Landlock only to take something out of a grant: mounts and seccomp confine files and sockets.
func Probe() Support {
	support := Support{Level: Namespaces, ABI: landlockABI()}
	arbitrated, err := rehearse(Namespaces)
	if err == nil {
		support.NoArbiter = !arbitrated || support.ABI < arbiterABI
		return support
	}
	support.Level = Landlock
	support.Why, support.Remedy = explainNamespaces(err)
	if support.ABI < leastABI {
		support.Level = None
		support.Why += fmt.Sprintf(", and the kernel lacks version %d of Landlock", leastABI)
		support.Remedy += " Linux 6.2 or later with Landlock switched on confines without them."
	} else if _, err := rehearse(Landlock); err != nil {
		support.Level = None
		support.Why += fmt.Sprintf(", and Landlock with seccomp failed (%v)", err)
	}
	return support
}

func rehearse(level Level) (arbitrated bool, err error) {
	s, err := prepare(Sandbox{Level: level, Tier: stack.Strict}, Command{})
	if err != nil {
		return false, err
	}
	_, err = s.run(context.Background(), Command{}, nil)
	return s.arbitrated, err
}

// explainNamespaces names the likeliest reason that setting up namespaces failed with err.
func explainNamespaces(err error) (why, remedy string) {
	machine := survey{}
	switch {
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1" && os.Geteuid() != 0:
		return "AppArmor withholds user namespaces", `An administrator can allow them with an AppArmor profile that gives mcpm's path the rule "userns,".`
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "user namespaces are switched off", "An administrator can set the sysctl " +
			"kernel.unprivileged_userns_clone to 1."
	case errors.Is(err, syscall.ENOSPC):
		return "user namespaces are switched off", "An administrator can raise the sysctl user.max_user_namespaces."
	case machine.has("/.dockerenv") || machine.has("/run/.containerenv"):
		return "this container withholds user namespaces", "Run mcpm outside it, or in a container that allows user " +
			"namespaces and a new /proc."
	default:
		return fmt.Sprintf("user namespaces do not work here (%v)", err), "Use Linux 5.12 or later with user namespaces " +
			"switched on."
	}
}

func setting(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(value))
}
