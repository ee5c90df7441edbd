package state

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"mcpm/providers/disk"
	"mcpm/spec/guarding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Guard is a guard block as it was reviewed and applied.
type Guard struct {
	Servers []string `json:"servers"`
	// Shells is true if this guard's settings also apply to the clients' shell hooks.
	Shells bool `json:"shells,omitempty"`
	guarding.Settings
	Judge Judge `json:"judge,omitzero"`
	// Flows holds the flow blocks of the guard's servers, by server name. They are not in [Server], because they change
	// neither what runs nor what the lock captures.
	Flows map[string]guarding.Flow `json:"flows,omitempty"`
}

// Judge is the external program that decides a guard's borderline findings. It is zero if the guard has none.
type Judge struct {
	Command []stack.Text `json:"command"`
	// Program is the path at which apply found the command's program.
	Program string        `json:"program,omitempty"`
	Timeout time.Duration `json:"timeout"`
}

// GuardOf returns the name and settings of a server's guard. The name is "" if the server has none.
func (r Record) GuardOf(server string) (string, Guard) {
	for _, name := range sorted.Keys(r.Guards) {
		if _, found := slices.BinarySearch(r.Guards[name].Servers, server); found {
			return name, r.Guards[name]
		}
	}
	return "", Guard{}
}

// EventsDir returns the folder of the event log that all guards on the machine share.
func (h Home) EventsDir() string { return h.join("events") }

// LedgerDir returns the folder of the log of calls that all guards and hooks on the machine share.
func (h Home) LedgerDir() string { return h.join("ledger") }

// BudgetDir returns the folder that records how much of its budget a server has used today.
func (c Checkout) BudgetDir(server string) string {
	return filepath.Join(c.dataPath("budgets"), server)
}

// GuardPath returns the path of a file that belongs to the guards, such as the user's approvals.
func (h Home) GuardPath(name string) string { return filepath.Join(h.join("guard"), name) }

// PinsPath returns the file with the tool definitions that this machine has pinned for a server.
func (c Checkout) PinsPath(server string) string {
	return filepath.Join(c.dataPath("pins"), server+".json")
}

// LogPath returns the file with a server's recent output.
func (c Checkout) LogPath(server string) string {
	return filepath.Join(c.locationPath("logs"), server+".jsonl")
}

// AnswersDir returns the folder with a server's saved answers to handshakes and list requests.
func (c Checkout) AnswersDir(server string) string {
	return filepath.Join(c.dataPath("answers"), server)
}

// GreetingsDir returns the folder with the handshake requests that clients on this machine have sent to servers.
func (h Home) GreetingsDir() string { return h.GuardPath("greetings") }

// StandalonePinsPath is like [Checkout.PinsPath] for a server that is guarded without a stack, and so can have any
// name.
func (h Home) StandalonePinsPath(server string) string {
	return h.GuardPath(fmt.Sprintf("pins-%.16x.json", sha256.Sum256([]byte(server))))
}

// ToolsPath returns the file that holds a capture's reviewed tool definitions. mcpm keeps its own copy so that a
// git pull cannot change them.
func (h Home) ToolsPath(capture lock.Capture) string {
	return filepath.Join(h.ToolsDir(), fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(capture.Digest))))
}

// Tools returns the reviewed tools of an applied capture, or nil if the capture has none.
func (h Home) Tools(capture lock.Capture) ([]byte, error) {
	if capture.Digest == "" {
		return nil, nil
	}
	file, err := disk.Read(h.ToolsPath(capture))
	if err == nil && lock.FileDigest(file.Data) != capture.Digest {
		return nil, fmt.Errorf("%s is missing or was altered", file.Path)
	}
	return file.Data, err
}

// Shared is a stored file that several processes update.
type Shared[T interface{ Version() int }] struct {
	Path   string
	Format disk.Format[T]
}

// Load reads the file. An absent file gives the zero value.
func (s Shared[T]) Load() (T, error) { return s.Format.Load(s.Path) }

// Update calls change while holding a lock on the file, and saves the value if change returns true.
func (s Shared[T]) Update(change func(*T) bool) error {
	unlock, err := disk.Lock(context.Background(), s.Path+".lock", func() {})
	if err != nil {
		return err
	}
	defer unlock()
	value, err := s.Load()
	if err != nil || !change(&value) {
		return err
	}
	return s.Format.Save(s.Path, value)
}

// SeenEventsPath returns the file that says up to which event the user has seen a summary of this checkout's guards.
func (c Checkout) SeenEventsPath() string { return c.locationPath("seen_events.json") }
