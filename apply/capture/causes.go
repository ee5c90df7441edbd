package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpm/apply/probe"
	"mcpm/plan/policy"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/lazy"
)

// failedStart holds what is known about a server that started but did not list its tools.
type failedStart struct {
	failure *probe.Failure
	address addr.Address
	server  state.Server
	// trusted is true if the server had its real secrets and grants.
	trusted bool
	// scripted names the packages in the server's tree that have an install script.
	scripted []string
	// wantedNode is the range of Node versions that the package asks for, if this machine's Node is outside it.
	wantedNode string
}

// These patterns recognise the usual causes of a failure in a server's output.
var (
	missingAddon = lazy.Regexp(`(?i)\.node\b['"]|bindings file|NODE_MODULE_VERSION|` +
		`native (module|binding|addon)|post-?install|install script`)
	missingModule = lazy.Regexp(`Cannot find (module|package)|ModuleNotFoundError|ImportError|` +
		`does not provide an export`)
	saysMissing  = lazy.Regexp(`(?i)required|missing|not (set|provided|defined)|must be (set|provided)|please set`)
	variableName = lazy.Regexp(`\b[A-Z][A-Z0-9]*(_[A-Z0-9]+){1,7}\b`)
	usageText    = lazy.Regexp(`(?i)\busage:|(missing|required|not enough|provide)\b.{0,50}\b(argument|option)|` +
		`(arguments?|options?) (is|are) required|unknown (argument|option|command)`)
	rejectsSecret = lazy.Regexp(`(?i)(token|key|secret|credential|url|password).{0,40}(invalid|not valid|must )|` +
		`(invalid|malformed).{0,40}(token|key|secret|credential|url|password)`)
	missingFeature = lazy.Regexp(`is not a (function|constructor)|SyntaxError|ERR_REQUIRE_ESM|ERR_UNKNOWN_BUILTIN`)
	missingFile    = lazy.Regexp(`(?i)ENOENT|no such file|not found|does not exist`)
)

// advice names the most likely cause of the failure, and says what to do. The server's output is untrusted, so only
// the names of variables and hosts are quoted from it.
func (f failedStart) advice() string {
	log := strings.Join(f.failure.Log, "\n")
	retry := fmt.Sprintf(`run "mcpm lock --target %s"`, f.address)
	probeAdvice := fmt.Sprintf(`"mcpm lock --probe %s" starts the server with its real secrets and grants.`, f.address)
	if f.trusted {
		retry, probeAdvice = "try again", "Check its secrets and its confine block, and try again."
	}
	unbuilt, unset := f.unbuiltPackages(log), f.unsetVariable()
	switch {
	case missingAddon().MatchString(log) && len(unbuilt) > 0:
		return fmt.Sprintf("It needs a file that an install script builds or downloads. "+
			"Give the server allow_scripts = [%s], and %s.", quoteAll(slices.Concat(f.scriptsAllowed(), unbuilt)), retry)
	case f.failure.ListensOnPort():
		return "It serves HTTP instead of using its standard input and output. " +
			`Add its option for that to args, often "--stdio" or "--transport=stdio", and ` + retry + "."
	case f.needsRefusedHost():
		return fmt.Sprintf("It tried to reach %s before it would list its tools, and the sandbox refused that. %s",
			describeHosts(f.failure.RefusedHosts), probeAdvice)
	case f.failure.ReportsNetworkError():
		return "It connects to its service before it lists its tools. " + probeAdvice
	case unset != "":
		return fmt.Sprintf("It asks for the variable %s. Add that to the server's env, and %s.", unset, retry)
	case usageText().MatchString(log):
		return "It asks for other arguments. Correct the server's args as its output says, and " + retry + "."
	case rejectsSecret().MatchString(log) && f.hadPlaceholders():
		return `It rejects the placeholder of a secret. Put the form in that secret's description, as in ` +
			`"starts with abc_, 40 characters", and ` + retry + ". Or " + probeAdvice
	case f.wantedNode != "":
		return fmt.Sprintf("Its package needs Node %s, and this machine's is another version. "+
			"Put such a Node first on the PATH or pin an older version, and %s.", f.wantedNode, retry)
	case missingFeature().MatchString(log):
		return "It may need a newer runtime than this machine's. Put one first on the PATH or pin an older version, and " +
			retry + "."
	case missingModule().MatchString(log):
		return "Its package does not load with the dependencies that it was resolved to. " +
			"Pin another version, or an older dependency with overrides, and " + retry + "."
	case missingFile().MatchString(log) && !f.trusted:
		return "It needs a file or program that the sandbox of a capture lacks. " + probeAdvice
	case f.failure.TimedOut:
		return "It may be waiting for a sign-in, a service or an option that selects stdio. " + probeAdvice
	}
	return "It may need its service, or a setting that the stack lacks. " + probeAdvice
}

// needsRefusedHost reports whether a refused connection is the likely cause, as opposed to telemetry that failed too.
func (f failedStart) needsRefusedHost() bool {
	return len(f.failure.RefusedHosts) > 0 &&
		(f.failure.ReportsNetworkError() || !f.failure.TimedOut && f.wantedNode == "")
}

// hadPlaceholders reports whether the server was given invented values in place of its secrets.
func (f failedStart) hadPlaceholders() bool { return !f.trusted && len(f.server.SecretNames()) > 0 }

func (f failedStart) scriptsAllowed() []string {
	if f.server.Package == nil {
		return nil
	}
	return f.server.Package.Scripts
}

// unbuiltPackages lists the packages whose install script did not run. If the log names any of them, it lists only
// those.
func (f failedStart) unbuiltPackages(log string) []string {
	var named, others []string
	for _, name := range f.scripted {
		switch {
		case slices.Contains(f.scriptsAllowed(), name):
		case strings.Contains(strings.ReplaceAll(log, `\`, "/"), "node_modules/"+name+"/"):
			named = append(named, name)
		case !policy.WorksWithoutScript(name):
			others = append(others, name)
		}
	}
	if len(named) > 0 {
		return named
	}
	return others
}

// unsetVariable returns a variable that the server calls missing and that the stack does not give it, or "".
func (f failedStart) unsetVariable() string {
	for _, line := range f.failure.Log {
		names := variableName().FindAllString(line, -1)
		isGiven := func(name string) bool { return f.server.Env[name] != "" || slices.Contains(f.server.PassEnv, name) }
		isErrorCode := strings.HasPrefix(cmp.Or(names...), "ERR_")
		if len(names) > 0 && saysMissing().MatchString(line) && !isErrorCode && !slices.ContainsFunc(names, isGiven) {
			return names[0]
		}
	}
	return ""
}

// describeHosts lists hosts for a message. A host under .invalid comes from a placeholder, and would mean nothing to
// the user.
func describeHosts(hosts []string) string {
	if slices.ContainsFunc(hosts, func(host string) bool { return strings.Contains(host, ".invalid") }) {
		return "the service that its settings name"
	}
	return strings.Join(hosts, ", ")
}

func quoteAll(names []string) string {
	var quoted []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		quoted = append(quoted, strconv.Quote(name))
	}
	return strings.Join(quoted, ", ")
}
