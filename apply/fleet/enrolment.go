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
	"mcpm/providers/disk"
	"mcpm/providers/otlp"
	"mcpm/providers/secrets"
	"mcpm/spec/remedy"
)

const (
	enrolmentName   = "settings.json"
	credentialsName = "credentials"
)

// enrolment is what the last opt-in recorded, for guards and for commands that have no [Variable].
type enrolment struct {
	disk.Versioned
	// Machine is random, and tells machines of one name apart.
	Machine   string        `json:"machine"`
	Collector otlp.Settings `json:"collector"`
	// Network holds the values of [networkVariables].
	Network map[string]string `json:"network,omitempty"`
	// Credentials says that the secret store has the rest.
	Credentials bool `json:"credentials,omitempty"`

	secret credentials
}

type credentials struct {
	// Endpoint is whom they are for, since they are stored a moment before the settings.
	Endpoint string            `json:"endpoint"`
	Headers  map[string]string `json:"headers,omitempty"`
	// Proxies holds the values of [proxyVariables], which may have a password.
	Proxies map[string]string `json:"proxies,omitempty"`
}

var enrolmentFormat = disk.Format[enrolment]{
	Name: "file of fleet settings", Version: 1, Remedy: `Delete it, and run "mcpm fleet" with ` + Variable + "=on",
}

// Enrol records what [Variable] asks for, and reports whether the machine then exports.
// Opting out also forgets the credentials, and what has not been sent.
func (f Fleet) Enrol(ctx context.Context) (bool, error) {
	chosen, _ := f.choice() // The next line reports a bad one.
	settings, err := f.settings()
	switch {
	case err != nil:
		return false, err
	case chosen == optIn:
		return true, f.save(ctx, *settings)
	case chosen == optOut && disk.Exists(f.Home.FleetPath("")):
		return false, errors.Join(disk.Remove(f.Home.FleetPath(enrolmentName)), f.keep(ctx, nil),
			os.RemoveAll(f.Home.FleetPath("")), os.RemoveAll(string(f.driftBox())))
	}
	return settings != nil, nil
}

func (f Fleet) save(ctx context.Context, settings enrolment) (err error) {
	var secret []byte
	settings.Credentials = len(settings.secret.Headers)+len(settings.secret.Proxies) > 0
	if settings.Credentials {
		secret, err = json.Marshal(settings.secret)
		if err != nil {
			return err
		}
	}
	if err := f.keep(ctx, secret); err != nil {
		return fmt.Errorf("cannot store the collector's headers: %w", err)
	}
	if settings.Machine == "" {
		settings.Machine = strings.ToLower(rand.Text())
		// What the guards logged before the opt-in stays here.
		if err := f.saveProgress(events.Mark{Time: time.Now()}); err != nil {
			return err
		}
	}
	return enrolmentFormat.Save(f.Home.FleetPath(enrolmentName), settings)
}

func (f Fleet) vault() secrets.Vault { return f.Home.FleetVault(f.Getenv(secrets.StoreVariable)) }

// keep stores the credentials, or with nil forgets them.
func (f Fleet) keep(ctx context.Context, secret []byte) error {
	if secret != nil {
		return f.vault().Renew(ctx, credentialsName, string(secret))
	}
	if err := f.vault().Remove(ctx, credentialsName); !errors.Is(err, secrets.ErrNotSet) {
		return err
	}
	return nil
}

// unlock gives recorded settings their secrets.
func (f Fleet) unlock(ctx context.Context, settings *enrolment) error {
	if !settings.Credentials {
		return nil
	}
	stored, err := f.vault().Get(ctx, credentialsName)
	if err != nil && !errors.Is(err, secrets.ErrNotSet) {
		return fmt.Errorf("cannot read the collector's headers: %w", err)
	}
	if json.Unmarshal([]byte(stored), &settings.secret) != nil ||
		settings.secret.Endpoint != settings.Collector.Endpoint {
		return remedy.With(fmt.Errorf("the secret store has no headers for %s", settings.Collector.Endpoint),
			"Run \"mcpm fleet\" with %s=on and the OTEL_ variables", Variable)
	}
	settings.Collector.Headers = settings.secret.Headers
	return nil
}
