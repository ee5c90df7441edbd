// Package fleet tells an organisation's OpenTelemetry collector of applies,
// drift and guard events, on a machine that has opted in.
//
// No command and no relay waits for the collector. Each leaves a record on disk
// and starts a sender, a process of its own that delivers whatever is waiting.
// What a record may hold is all in records.go.
package fleet

import (
	"fmt"
	"strings"

	"mcpm/providers/otlp"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// Variable opts in or out. Without it the OTEL_ variables are another program's, and are not read.
const Variable = "MCPM_FLEET"

// Fleet is the export of one machine.
type Fleet struct {
	Home    state.Home
	Version string
	Getenv  func(string) string
	// Warn is told of a setting that is passed over.
	Warn func(string)
}

// choice is the value of [Variable]. The empty one leaves the machine as it is.
type choice string

const (
	optIn  choice = "on"
	optOut choice = "off"
)

func (f Fleet) choice() (choice, error) {
	switch chosen := choice(strings.ToLower(strings.TrimSpace(f.Getenv(Variable)))); {
	case chosen == optIn && otlp.Disabled(f.Getenv):
		return optOut, nil
	case chosen == optIn, chosen == optOut, chosen == "":
		return chosen, nil
	}
	return "", remedy.With(fmt.Errorf("%s is %q", Variable, f.Getenv(Variable)),
		"Set it to \"on\" or \"off\", or unset it")
}

// On reports whether this process exports. It writes nothing, and asks no keychain.
func (f Fleet) On() (bool, error) {
	settings, err := f.settings()
	return settings != nil && err == nil, err
}

// settings returns the environment's if it opts in, else the recorded ones without their secrets, else nil.
func (f Fleet) settings() (*enrolment, error) {
	chosen, err := f.choice()
	if err != nil || chosen == optOut {
		return nil, err
	}
	recorded, err := enrolmentFormat.Load(f.Home.FleetPath(enrolmentName))
	if err != nil || chosen != optIn && recorded.Version() == 0 {
		return nil, err
	}
	if chosen != optIn {
		return &recorded, nil
	}
	asked := &enrolment{Versioned: enrolmentFormat.Current(), Machine: recorded.Machine}
	asked.Collector, err = otlp.Read(f.Getenv, f.Warn)
	asked.secret = credentials{Endpoint: asked.Collector.Endpoint, Headers: asked.Collector.Headers}
	asked.Network, asked.secret.Proxies = readNetwork(f.Getenv)
	return asked, err
}
