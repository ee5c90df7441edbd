package inventory

import (
	"net/url"
	"strings"

	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/spec/credential"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Report is the form of an inventory that is shown to the user.
type Report struct {
	FormatVersion int `json:"format_version"`
	// ApprovedList is the path of the approved list, or empty if there was none.
	ApprovedList  string            `json:"approved_list"`
	IncludesHome  bool              `json:"includes_home"`
	Files         []File            `json:"files"`
	Servers       []Server          `json:"servers"`
	Skills        []Skill           `json:"skills,omitempty"`
	PluginServers []PluginServer    `json:"plugin_servers,omitempty"`
	PluginSkills  []PluginSkill     `json:"plugin_skills,omitempty"`
	Findings      []finding.Finding `json:"findings"`
}

// Server describes an entry without its arguments, variables and headers, which may hold credentials.
type Server struct {
	Name     string      `json:"name"`
	Clients  []string    `json:"clients"`
	Scope    stack.Scope `json:"scope"`
	File     string      `json:"file"`
	Project  string      `json:"project,omitempty"`
	Runs     string      `json:"runs"`
	Disabled bool        `json:"disabled,omitempty"`
	Standing Standing    `json:"standing"`
}

// Report checks every file and entry of an inventory. The caller sets FormatVersion.
func (c Checker) Report(found Inventory) Report {
	report := Report{
		Files: found.Files, Servers: []Server{}, Findings: append([]finding.Finding{}, c.CheckFiles(found.Files)...),
	}
	if c.Approved != nil {
		report.ApprovedList = c.Approved.Path
	}
	for _, e := range found.Entries {
		launch := launcher.Parse(e.Entry)
		if launch.Remote != "" {
			launch = launcher.Launch{Entry: clients.Entry{URL: launch.Remote}}
		}
		report.Servers = append(report.Servers, Server{
			Name: e.Name, Clients: e.File.Clients, Scope: e.File.Scope, File: e.File.Path, Project: e.Project,
			Runs: Summarize(launch), Disabled: e.Disabled, Standing: c.Approved.Standing(e),
		})
		report.Findings = append(report.Findings, append(c.CheckEntry(e), c.CheckKeys(e, finding.Warning)...)...)
	}
	report.Findings = append(report.Findings, c.checkUnconfigured(found.Entries)...)
	finding.Sort(report.Findings)
	return report
}

// Summarize names the package, program or domain of an entry. It omits all arguments and values.
func Summarize(launch launcher.Launch) string {
	switch address, err := url.Parse(launch.URL); {
	case launch.Package != nil && launch.WhyUnpinnable == "":
		return credential.Hide("", strings.TrimSuffix(launch.Package.Source+"@"+launch.Package.Version, "@"))
	case launch.Manager == launcher.MCPM:
		return credential.Hide("", "mcpm run "+launch.Args[1])
	case strings.ContainsAny(launch.Program(), " \t\n=@") || credential.Inline("", launch.Command) != "":
		return "a command"
	case launch.Command != "":
		return launch.Program()
	case launch.URL == "":
		return "unknown"
	case err != nil || address.Host == "":
		return "a URL"
	default:
		// Some hosted endpoints have an API key as the first label of the host name, so a label is hidden if it is
		// longer than an ordinary word.
		if labels := strings.Split(address.Host, "."); len(labels) > 2 && len(labels[0]) > len("production") {
			address.Host = "*." + strings.Join(labels[1:], ".")
		}
		return address.Scheme + "://" + address.Host
	}
}
