package policy

import (
	"cmp"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpm/guard/inspect"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
)

// remark is what there is to say of one definition.
type remark struct {
	pins.Key
	verdict inspect.Verdict
	// ordersAbout names the other tools of the stack that it gives orders about.
	ordersAbout []string
}

// read scans the definitions that clients are given, by the rules of each server's guard. That is most
// of a plan's work, so it uses every core, and servers that say the same behind one guard share it.
func (r Rules) read(evidence map[string]ServerEvidence, now time.Time) map[string][]remark {
	type text struct{ digest, guard string }
	sayers, names := map[text][]string{}, inspect.ToolNames{}
	for server, dossier := range evidence {
		said := text{cmp.Or(dossier.Capture.Digest, server), r.Servers[server].Guard}
		sayers[said] = append(sayers[said], server)
		if len(sayers[said]) == 1 {
			for _, name := range r.offeredNames(server, dossier.Tools) {
				names.Add(name)
			}
		}
	}
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	read := map[text]*[]remark{}
	for said, servers := range sayers {
		remarks := new([]remark)
		read[said] = remarks
		readers.Go(func() error {
			*remarks = remarksOn(evidence[servers[0]].Tools, r.Guards[said.guard], names, now)
			return nil
		})
	}
	_ = readers.Wait() // None fails.
	byServer := map[string][]remark{}
	for said, servers := range sayers {
		for _, server := range servers {
			byServer[server] = *read[said]
		}
	}
	return byServer
}

func remarksOn(
	catalog pins.Catalog, settings guarding.Settings, names inspect.ToolNames, now time.Time,
) (remarks []remark) {
	inspector := inspect.New(inspect.Options{Action: func(rule string, usual guarding.Action) guarding.Action {
		return settings.ActionFor(rule, usual, now)
	}})
	for _, definition := range catalog.Definitions {
		if definition.Kind == pins.Tool && !settings.Offers(definition.Name) {
			continue
		}
		value := definition.Value()
		found := (remark{definition.Key, inspector.Definition(value), inspect.OrdersAbout(value, names)})
		if found.verdict.Action != guarding.Pass || len(found.ordersAbout) > 0 {
			remarks = append(remarks, found)
		}
	}
	return remarks
}
