package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/pinning"
	"mcpm/plan/trust"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// Explanation answers "mcpm why". A name can be both a server's and a package's.
type Explanation struct {
	FormatVersion int `json:"format_version"`
	// Server is nil unless the name is a server's, and Trust unless that has a pin.
	Server   *Resource         `json:"server"`
	Trust    *trust.Score      `json:"trust"`
	Packages []Carrier         `json:"packages"`
	Findings []finding.Finding `json:"findings"`
}

// Carrier is a package and the server whose tree holds it.
type Carrier struct {
	Name    string       `json:"name"`
	Version string       `json:"version"`
	Server  addr.Address `json:"server"`
}

// Why explains a locked server's score, or says which servers bring in a package, given as NAME[@VERSION].
func (w *Workspace) Why(ctx context.Context, vars map[string]string, subject string) (Explanation, error) {
	config, desired, err := w.lockedStack(ctx, vars)
	if err != nil {
		return Explanation{}, err
	}
	pins := desired.Pins
	explanation := Explanation{FormatVersion: ReportVersion, Findings: []finding.Finding{}}
	var known []string
	explanation.Packages, known, err = w.carriers(pins, subject)
	if err != nil {
		return Explanation{}, err
	}
	name := strings.TrimPrefix(subject, "server.")
	if _, isServer := config.Rules.Servers[name]; !isServer {
		if len(explanation.Packages) == 0 {
			return Explanation{}, remedy.With(
				fmt.Errorf("no server is called %q, and none brings in such a package", subject),
				"%s", diag.DidYouMean(name, append(keysOf(config.Rules.Servers), known...), `"mcpm status" lists the servers`))
		}
		return explanation, nil
	}

	dossiers, err := w.dossiers(ctx,
		inquiries(desired, Selection{only: map[addr.Address]bool{addr.Server(name): true}}, pins))
	if err != nil {
		return Explanation{}, err
	}
	explanation.Server = &Resource{
		Address: addr.Server(name), Values: serverObject(desired.Record.Servers[name], w.Root()),
	}
	if evidence := dossiers[name].Evidence; evidence != nil {
		explanation.Trust = new(evidence.Score(w.Supply.Now))
	}
	findings := slices.DeleteFunc(config.Rules.Judge(desired.judged(dossiers, nil, state.Record{}), w.Supply.Now),
		func(found finding.Finding) bool { return found.Address != addr.Server(name) })
	explanation.Findings = NewReport(nil, findings).Findings
	return explanation, nil
}

// carriers also returns the name of every locked package.
func (w *Workspace) carriers(pins pinning.Set, subject string) (carriers []Carrier, known []string, err error) {
	carriers = []Carrier{}
	spelling := strings.NewReplacer("_", "-", ".", "-")
	same := func(a, b string) bool { return strings.EqualFold(spelling.Replace(a), spelling.Replace(b)) }
	for _, server := range keysOf(pins) {
		packages, err := w.Supply.Packages(pins[server])
		if err != nil {
			return nil, nil, damagedLock(server, err)
		}
		for _, pkg := range packages {
			known = append(known, pkg.Name)
			if same(subject, pkg.Name) || same(subject, pkg.Name+"@"+pkg.Version) {
				carriers = append(carriers, Carrier{Name: pkg.Name, Version: pkg.Version, Server: addr.Server(server)})
			}
		}
	}
	return slices.Compact(carriers), union(known), nil
}
