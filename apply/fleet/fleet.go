// Package fleet reports applies, drift and guard events to an organisation's OpenTelemetry collector, on a machine
// that has opted in.
//
// Commands and guards never wait for the collector. They queue a record on disk and start a sender, which is a
// separate process that delivers everything in the queue. The file records.go defines every field that is sent.
package fleet

import (
	"fmt"
	"strings"

	"mcpm/guard/local"
	"mcpm/providers/otlp"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// OptInVariable is the environment variable that opts in or out. While it is unset, the OTEL_ variables are assumed to
// be meant for another program and are ignored.
const OptInVariable = "MCPM_FLEET"

// Fleet exports the records of one machine.
type Fleet struct {
	Home    state.Home
	Version string
	Getenv  func(string) string
	// Warn is called for each setting that is ignored.
	Warn func(string)
}

// choice is the value of [OptInVariable]. An empty value keeps the machine's saved choice.
type choice string

const (
	optIn  choice = "on"
	optOut choice = "off"
)

// choice reads [OptInVariable]. An opt-in counts as an opt-out if the OTEL_ variables switch exporting off.
func (f Fleet) choice() (choice, error) {
	switch chosen := choice(strings.ToLower(strings.TrimSpace(f.Getenv(OptInVariable)))); {
	case chosen == optIn && otlp.Disabled(f.Getenv):
		return optOut, nil
	case chosen == optIn, chosen == optOut, chosen == "":
		return chosen, nil
	}
	return "", remedy.With(fmt.Errorf("%s is %q", OptInVariable, f.Getenv(OptInVariable)),
		"Set it to \"on\" or \"off\", or unset it")
}

// Enabled reports whether this process exports records. It writes nothing and does not open the keychain.
func (f Fleet) Enabled() (bool, error) {
	settings, err := f.settings()
	return settings != nil && err == nil, err
}

// settings returns the settings from the environment if it opts in, or else the saved settings without their
// credentials. It returns nil if the machine does not export.
func (f Fleet) settings() (*enrolment, error) {
	chosen, err := f.choice()
	if err != nil || chosen == optOut {
		return nil, err
	}
	recorded, err := enrolmentFormat.Load(local.EnrolmentPath(f.Home))
	if err != nil || chosen != optIn && recorded.Version() == 0 {
		return nil, err
	}
	if chosen != optIn {
		return &recorded, nil
	}
	fromEnv := &enrolment{Versioned: enrolmentFormat.Current(), Machine: recorded.Machine}
	fromEnv.Collector, err = otlp.Read(f.Getenv, f.Warn)
	fromEnv.credentials = credentials{Endpoint: fromEnv.Collector.Endpoint, Headers: fromEnv.Collector.Headers}
	fromEnv.Network, fromEnv.credentials.Proxies = readNetwork(f.Getenv)
	return fromEnv, err
}
