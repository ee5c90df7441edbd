package state

import (
	"errors"
	"path/filepath"
	"time"

	"mcpm/providers/disk"
)

// FailedStart records why a server's last start failed. A successful start removes the record.
type FailedStart struct {
	disk.Versioned
	At time.Time `json:"at"`
	// Cause contains no secret. Its first line is the problem, and any further lines are advice.
	Cause string `json:"cause"`
}

var failedStartFormat = disk.Format[FailedStart]{Name: "note of a failed start", Version: 1, Remedy: "Delete it"}

const failedStartsName = "failed-starts"

func (c Checkout) failedStartPath(server string) string {
	return filepath.Join(c.locationPath(failedStartsName), server+".json")
}

// FailedStart returns the failure of the server's last start, or the zero value if there was none.
func (c Checkout) FailedStart(server string) (FailedStart, error) {
	return failedStartFormat.Load(c.failedStartPath(server))
}

// SaveFailedStart records that a server has just failed to start.
func (c Checkout) SaveFailedStart(server, cause string) error {
	failed := FailedStart{Versioned: failedStartFormat.Current(), At: time.Now(), Cause: cause}
	return failedStartFormat.Save(c.failedStartPath(server), failed)
}

// ForgetFailedStarts removes the failures of servers that have since started or been changed.
func (c Checkout) ForgetFailedStarts(servers ...string) error {
	return removeEach(servers, c.failedStartPath)
}

// removeEach removes each server's file, if it exists.
func removeEach(servers []string, pathOf func(server string) string) error {
	var failures []error
	for _, server := range servers {
		failures = append(failures, disk.Remove(pathOf(server)))
	}
	return errors.Join(failures...)
}
