package state

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"mcpm/providers/disk"
)

// FailedStart is how a server's last start went wrong. A start that works removes it.
type FailedStart struct {
	disk.Versioned
	At time.Time `json:"at"`
	// Cause holds no secret. Its lines after the first are a remedy.
	Cause string `json:"cause"`
}

var failedStartFormat = disk.Format[FailedStart]{Name: "note of a failed start", Version: 1, Remedy: "Delete it"}

const failedStartsName = "failed-starts"

func (c Checkout) failedStartPath(server string) string {
	return filepath.Join(c.atPath(failedStartsName), server+".json")
}

// FailedStart returns the zero value if the server's last start worked, or if it has had none.
func (c Checkout) FailedStart(server string) (FailedStart, error) {
	return failedStartFormat.Load(c.failedStartPath(server))
}

// SaveFailedStart notes that a server did not start just now.
func (c Checkout) SaveFailedStart(server, cause string) error {
	failed := FailedStart{Versioned: failedStartFormat.Current(), At: time.Now(), Cause: cause}
	return failedStartFormat.Save(c.failedStartPath(server), failed)
}

// ForgetFailedStarts is for servers that have started, or that have changed since they failed.
func (c Checkout) ForgetFailedStarts(servers ...string) error {
	var failures []error
	for _, server := range servers {
		if err := os.Remove(c.failedStartPath(server)); !errors.Is(err, os.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
