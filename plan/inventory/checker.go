package inventory

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"mcpm/plan/inventory/launcher"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
	"mcpm/spec/credential"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Checker turns entries and files into findings.
type Checker struct {
	// Approved says which servers are allowed. It is nil if there is no such list to check the entries against.
	Approved *Approved
	// Paths below Root are shown relative to it.
	Root string
}

func (c Checker) shortPath(file File) string {
	if relative, inside := disk.Within(c.Root, file.Path); inside {
		return relative
	}
	return file.Path
}

// CheckEntry returns the findings about one entry. A finding that the entry is not approved comes first.
func (c Checker) CheckEntry(e Entry) []finding.Finding {
	var findings []finding.Finding
	where := c.shortPath(e.File)
	if e.Project != "" {
		where += ", for " + e.Project + ","
	}
	report := func(severity finding.Severity, rule finding.Rule, predicate, remedy string) {
		findings = append(findings, finding.Finding{
			Rule: rule, Severity: severity, Address: e.Address(),
			Message: fmt.Sprintf("%s in %s %s", e.Address(), where, predicate), Remedy: remedy,
		})
	}
	standing, expected := c.Approved.classify(e)
	switch {
	case standing == Impostor && expected.isStartedBy(e):
		report(finding.Error, finding.ShadowServer,
			fmt.Sprintf("runs %s without the guard or the sandbox that a policy requires", addr.Server(expected.Server)),
			`Remove it, or have the stack give that client the server and run "mcpm apply".`)
	case standing == Impostor:
		report(finding.Error, finding.ShadowServer,
			fmt.Sprintf("has the name of %s, but runs something else", addr.Server(expected.Server)),
			`Find out who changed it. "mcpm apply" replaces it where the stack gives that client the server; `+
				`elsewhere, remove it.`)
	case standing == Shadow && c.Approved.Stack != "":
		report(finding.Error, finding.ShadowServer,
			"is not approved",
			"Remove it, bring it into the stack with "+e.ImportCommand()+`, or name it in the policy's "approved".`)
	case standing == Shadow:
		report(finding.Error, finding.ShadowServer, "is not approved", "Remove it, or add its name to "+c.Approved.Path+".")
	}
	if locations := e.Credentials(); len(locations) > 0 {
		report(finding.Error, finding.InlineCredential, "has a credential in "+strings.Join(locations, ", "),
			e.ImportCommand()+" moves it into the secret store. Revoke it if the file was ever shared.")
	}
	launch := launcher.Parse(e.Entry)
	if launch.Fetcher != "" {
		remedy := e.ImportCommand() + ` and "mcpm apply" pin it.`
		if launch.WhyUnpinnable != "" || launch.Package == nil || launcher.FetcherIn(launch.Package.Args) != "" {
			remedy = e.ImportCommand() + " says what keeps it from being pinned."
		}
		report(finding.Warning, finding.FetchedAtLaunch,
			"is fetched by "+launch.Fetcher+" when it starts",
			"What runs can change with no review. "+remedy)
	} else if standing == Managed && expected.Fetcher != "" {
		findings = append(findings, expected.UnpinnedWarning())
	}
	if isPlaintext(cmp.Or(launch.Remote, launch.URL)) {
		report(finding.Warning, finding.PlaintextURL,
			"uses plain HTTP to a host that is not local",
			"Anyone on the network path can read and change the traffic. Use https.")
	}
	return findings
}

// CheckKeys returns a finding for each key of the entry that its client rejects or ignores.
func (c Checker) CheckKeys(e Entry, severity finding.Severity) []finding.Finding {
	var findings []finding.Finding
	for _, problem := range e.AllProblems() {
		findings = append(findings, finding.Finding{
			Rule: finding.EntryMiswritten, Severity: severity, Address: e.Address(),
			Message: fmt.Sprintf("%s in %s: %s", e.Address(), c.shortPath(e.File), problem),
			Remedy:  "Until that is corrected, the server does not start, or starts without that value.",
		})
	}
	return findings
}

// AllProblems returns the problems with the entry's keys and with its command line.
func (e Entry) AllProblems() []string {
	if launcher.HasMangledSwitch(e.Entry.Command, e.Entry.Args) {
		return append(slices.Clone(e.Problems),
			`its first argument is "/c" as rewritten by Git Bash; change it back to "/c"`)
	}
	return e.Problems
}

// CheckFiles returns a finding for each file that exists but cannot be read, or that has servers where its client
// does not look.
func (c Checker) CheckFiles(files []File) []finding.Finding {
	var findings []finding.Finding
	for _, file := range files {
		if file.Problem != "" {
			findings = append(findings, finding.Finding{
				Rule: finding.ConfigUnreadable, Severity: finding.Warning, Address: addr.Client(file.Clients[0]),
				Message: fmt.Sprintf("%s cannot be read: %s", c.shortPath(file), file.Problem),
				Remedy:  "Its servers are not counted. Correct the file, and run the command again.",
			})
		}
		if file.Misplaced != "" {
			findings = append(findings, finding.Finding{
				Rule: finding.ServersIgnored, Severity: finding.Warning, Address: addr.Client(file.Clients[0]),
				Message: c.shortPath(file) + " " + file.Misplaced,
				Remedy:  "Move them there, or that client will not start them.",
			})
		}
	}
	return findings
}

// checkUnconfigured returns a note for each approved server that none of the entries is for.
func (c Checker) checkUnconfigured(entries []Entry) []finding.Finding {
	if c.Approved == nil {
		return nil
	}
	missing := map[string]bool{}
	for _, name := range c.Approved.Names {
		// A pattern or a plugin's name does not stand for one server.
		missing[name] = !strings.Contains(name, "*") && !strings.HasPrefix(name, "plugin.")
	}
	for _, expected := range c.Approved.Declared {
		missing[expected.Server] = true
	}
	for _, e := range entries {
		if standing, expected := c.Approved.classify(e); !standing.Unapproved() {
			delete(missing, cmp.Or(expected.Server, e.Name))
		}
	}
	var findings []finding.Finding
	for name, isMissing := range missing {
		if isMissing {
			findings = append(findings, finding.Finding{
				Rule: finding.Unconfigured, Severity: finding.Info, Address: addr.Server(name),
				Message: fmt.Sprintf("%s is approved, and in none of the files that were read", addr.Server(name)),
				Remedy:  "It may be configured elsewhere, not applied yet, or no longer needed.",
			})
		}
	}
	return findings
}

// ImportCommand returns the command that imports the entry, in quotes.
func (e Entry) ImportCommand() string {
	if e.File.Scope == stack.ScopeUser {
		return `"mcpm import --include-home"`
	}
	return `"mcpm import"`
}

// Credentials lists the fields of the entry that contain a credential, such as "env GITHUB_TOKEN".
func (e Entry) Credentials() []string {
	locations, _ := e.credentials()
	return locations
}

// Mask hides the entry's credentials in a text.
func (e Entry) Mask(text string) string {
	_, values := e.credentials()
	for _, value := range values {
		text = strings.ReplaceAll(text, value, credential.Hidden)
	}
	return text
}

func (e Entry) credentials() (locations, values []string) {
	check := func(location, name, value string) {
		if found := credential.Inline(name, value); found != "" {
			locations = append(locations, strings.TrimSpace(location+" "+credential.Hide("", name)))
			values = append(values, found)
		}
	}
	check("its command", "", e.Entry.Command)
	for i := range e.Entry.Args {
		name, value := credential.Argument(e.Entry.Args, i)
		check(fmt.Sprintf("argument %d", i+1), name, value)
	}
	for _, name := range sorted.Keys(e.Entry.Env) {
		check("env", name, e.Entry.Env[name])
	}
	check("its URL", "", e.Entry.URL)
	for _, name := range sorted.Keys(e.Entry.Headers) {
		check("header", name, e.Entry.Headers[name])
	}
	return locations, values
}

func isPlaintext(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "ws" {
		return false
	}
	if ip, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return !ip.IsLoopback() && !ip.IsUnspecified()
	}
	return !strings.HasSuffix("."+strings.ToLower(parsed.Hostname()), ".localhost")
}
