package state

import (
	"path/filepath"
	"slices"
	"time"

	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

// Refusal is something that a sandbox kept a server from doing. It contains no secret.
type Refusal struct {
	// Action completes the sentence "The sandbox kept the server from", as in "reading /srv/notes".
	Action string `json:"action"`
	// Attribute and Value are the entry that the confine block lacks. They are empty if no entry would help.
	Attribute string     `json:"attribute,omitempty"`
	Value     stack.Text `json:"value,omitempty"`
	At        time.Time  `json:"at"`
}

// Refusals holds a server's recent refusals, oldest first.
type Refusals struct {
	disk.Versioned
	Items []Refusal `json:"refusals"`
}

const (
	maxRefusals     = 50
	refusalLifetime = 7 * 24 * time.Hour
)

var refusalsFormat = disk.Format[Refusals]{Name: "list of refusals", Version: 1, Remedy: "Delete it"}

func (c Checkout) refusalsFile(server string) Shared[Refusals] {
	return Shared[Refusals]{Path: filepath.Join(c.locationPath("refusals"), server+".json"), Format: refusalsFormat}
}

// Refusals returns the refusals that a server has met in the last week.
func (c Checkout) Refusals(server string) ([]Refusal, error) {
	stored, err := c.refusalsFile(server).Load()
	return slices.DeleteFunc(stored.Items, func(r Refusal) bool { return time.Since(r.At) > refusalLifetime }), err
}

// SaveRefusal records a refusal, in place of any earlier one for the same action.
func (c Checkout) SaveRefusal(server string, refusal Refusal) error {
	return c.refusalsFile(server).Update(func(stored *Refusals) bool {
		items := slices.DeleteFunc(stored.Items, func(r Refusal) bool { return r.Action == refusal.Action })
		items = append(items, refusal)
		stored.Versioned, stored.Items = refusalsFormat.Current(), items[max(len(items)-maxRefusals, 0):]
		return true
	})
}

// ForgetRefusals removes the refusals of servers whose settings have changed.
func (c Checkout) ForgetRefusals(servers ...string) error {
	return removeEach(servers, func(server string) string { return c.refusalsFile(server).Path })
}
