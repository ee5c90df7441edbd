package launch

import (
	"errors"
	"os"

	"mcpm/apply/fleet"
	"mcpm/guard/events"
	"mcpm/providers/state"
)

// eventLog is the machine's log of events, and has them sent on if the machine is in a fleet.
type eventLog struct {
	log   *events.Log
	alarm *fleet.Exporter
}

func openEvents(home state.Home) eventLog {
	return eventLog{events.Open(home.EventsDir()), &fleet.Exporter{Home: home, Env: environment(os.Environ(), nil, nil)}}
}

func (l eventLog) add(event events.Event) error {
	return errors.Join(l.log.Add(event), l.alarm.Notify())
}
