package state

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"mcpm/providers/disk"
)

// switches holds the servers that the user has switched on (true) or off (false) in one checkout.
type switches struct {
	disk.Versioned
	Servers map[string]bool `json:"servers"`
}

var switchesFormat = disk.Format[switches]{
	Name: "list of enabled and disabled servers", Version: 1, Remedy: `Delete it, and run "mcpm disable" again`,
}

func (c Checkout) switchesFile() Shared[switches] {
	return Shared[switches]{Path: c.dataPath("switches.json"), Format: switchesFormat}
}

// Switches returns the servers that the user has switched on (true) or off (false). Any other server is as the stack
// says.
func (c Checkout) Switches() (map[string]bool, error) {
	stored, err := c.switchesFile().Load()
	return stored.Servers, err
}

// SwitchedOff reports whether the user has switched a server off. A list that cannot be read switches everything off.
func (c Checkout) SwitchedOff(server string) bool {
	chosen, err := c.Switches()
	on, isSet := chosen[server]
	return isSet && !on || err != nil
}

// SetSwitch records the user's choice for a server, or forgets it if on is nil. Running sessions follow it at once.
func (c Checkout) SetSwitch(server string, on *bool) error {
	err := c.switchesFile().Update(func(stored *switches) bool {
		if stored.Servers == nil {
			*stored = switches{switchesFormat.Current(), map[string]bool{}}
		}
		delete(stored.Servers, server)
		if on != nil {
			stored.Servers[server] = *on
		}
		return true
	})
	if err != nil {
		return err
	}
	// A session checks the record's modification time before each call, so touching the record makes it read the switches
	// again.
	if err := os.Chtimes(c.RecordPath(), time.Time{}, time.Now()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
