package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"mcpm/guard/events"
	"mcpm/guard/local"
	"mcpm/providers/disk"
	"mcpm/providers/otlp"
	"mcpm/providers/secrets"
	"mcpm/spec/remedy"
)

const credentialsName = "credentials"

// enrolment holds the settings that were saved at the last opt-in. Guards use them, as do commands that run without
// [OptInVariable].
type enrolment struct {
	disk.Versioned
	// Machine is a random id that distinguishes machines with the same host name.
	Machine   string        `json:"machine"`
	Collector otlp.Settings `json:"collector"`
	// Network holds the values of [networkVariables].
	Network map[string]string `json:"network,omitempty"`
	// HasCredentials is true if the headers and proxies are in the secret store.
	HasCredentials bool `json:"credentials,omitempty"`

	credentials credentials
}

// credentials holds the part of an enrolment that is kept in the secret store.
type credentials struct {
	// Endpoint is the collector that the credentials are for. The credentials and the settings are saved separately,
	// so the two endpoints are compared before the credentials are used.
	Endpoint string            `json:"endpoint"`
	Headers  map[string]string `json:"headers,omitempty"`
	// Proxies holds the values of [proxyVariables], which may contain a password.
	Proxies map[string]string `json:"proxies,omitempty"`
}

var enrolmentFormat = disk.Format[enrolment]{
	Name: "file of fleet settings", Version: 1, Remedy: `Delete it, and run "mcpm fleet" with ` + OptInVariable + "=on",
}

// Enrol saves the choice made in [OptInVariable], and reports whether the machine now exports. Opting out also deletes
// the credentials and any unsent records.
func (f Fleet) Enrol(ctx context.Context) (bool, error) {
	chosen, _ := f.choice() // f.settings reports an invalid choice.
	settings, err := f.settings()
	switch {
	case err != nil:
		return false, err
	case chosen == optIn:
		return true, f.save(ctx, *settings)
	case chosen == optOut && disk.Exists(f.Home.FleetPath("")):
		return false, errors.Join(disk.Remove(local.EnrolmentPath(f.Home)), f.storeCredentials(ctx, nil),
			os.RemoveAll(f.Home.FleetPath("")), os.RemoveAll(string(f.driftOutbox())))
	}
	return settings != nil, nil
}

// save stores an enrolment and its credentials. At the first opt-in, it gives the machine its id.
func (f Fleet) save(ctx context.Context, settings enrolment) (err error) {
	var secret []byte
	settings.HasCredentials = len(settings.credentials.Headers)+len(settings.credentials.Proxies) > 0
	if settings.HasCredentials {
		secret, err = json.Marshal(settings.credentials)
		if err != nil {
			return err
		}
	}
	if err := f.storeCredentials(ctx, secret); err != nil {
		return fmt.Errorf("cannot store the collector's headers: %w", err)
	}
	if settings.Machine == "" {
		settings.Machine = strings.ToLower(rand.Text())
		// Events logged before the opt-in are never sent.
		if err := f.saveProgress(events.Mark{Time: time.Now()}); err != nil {
			return err
		}
	}
	return enrolmentFormat.Save(local.EnrolmentPath(f.Home), settings)
}

func (f Fleet) vault() secrets.Vault { return f.Home.FleetVault(f.Getenv(secrets.StoreVariable)) }

// storeCredentials saves the credentials in the secret store, or removes them if secret is nil.
func (f Fleet) storeCredentials(ctx context.Context, secret []byte) error {
	if secret != nil {
		return f.vault().Renew(ctx, credentialsName, string(secret))
	}
	if err := f.vault().Remove(ctx, credentialsName); !errors.Is(err, secrets.ErrNotSet) {
		return err
	}
	return nil
}

// loadCredentials adds the credentials from the secret store to saved settings.
func (f Fleet) loadCredentials(ctx context.Context, settings *enrolment) error {
	if !settings.HasCredentials {
		return nil
	}
	stored, err := f.vault().Get(ctx, credentialsName)
	if err != nil && !errors.Is(err, secrets.ErrNotSet) {
		return fmt.Errorf("cannot read the collector's headers: %w", err)
	}
	if json.Unmarshal([]byte(stored), &settings.credentials) != nil ||
		settings.credentials.Endpoint != settings.Collector.Endpoint {
		return remedy.With(fmt.Errorf("the secret store has no headers for %s", settings.Collector.Endpoint),
			"Run \"mcpm fleet\" with %s=on and the OTEL_ variables", OptInVariable)
	}
	settings.Collector.Headers = settings.credentials.Headers
	return nil
}
