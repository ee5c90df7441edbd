package launch

import (
	"errors"
	"os"

	"mcpm/guard/events"
	"mcpm/guard/local"
	"mcpm/providers/state"
	"mcpm/providers/variables"
)

// eventLog writes guard events to the machine's log, and starts their export if the machine is enrolled in a fleet.
type eventLog struct {
	log      *events.Log
	exporter *local.Exporter
}

func openEvents(home state.Home) eventLog {
	return eventLog{
		events.Open(home.EventsDir()), &local.Exporter{Home: home, Env: variables.Build(os.Environ(), nil, nil)},
	}
}

func (l eventLog) add(event events.Event) error {
	return errors.Join(l.log.Add(event), l.exporter.Notify())
}
