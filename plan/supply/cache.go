package supply

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"

	"mcpm/plan/trust"
	"mcpm/providers/disk"
	"mcpm/spec/lock"
)

// cache keeps the evidence about each pin, so that a plan with nothing to do
// parses no tree and asks no service.
type cache struct {
	dir string
	// services holds the addresses that the answers came from.
	services []string
}

type cachedEvidence struct {
	disk.Versioned
	trust.Evidence
}

// The version goes up whenever the same lock would be summed up differently.
var cacheFormat = disk.Format[cachedEvidence]{Version: 1}

func (c cache) path(pin lock.Pin) string {
	identity, _ := json.Marshal(pin) // A pin is plain data.
	sum := sha256.Sum256(fmt.Appendf(identity, "%d %q", cacheFormat.Version, c.services))
	return filepath.Join(c.dir, fmt.Sprintf("%x.json", sum[:16]))
}

// EvidencePath is where what is known about a pin is cached.
func (s *Sources) EvidencePath(pin lock.Pin) string { return s.cache.path(pin) }

// load and save pass over failures: the evidence can always be gathered again.
func (c cache) load(pin lock.Pin) (trust.Evidence, bool) {
	cached, err := cacheFormat.Load(c.path(pin))
	cached.Pin = pin
	return cached.Evidence, err == nil && cached.Version() > 0
}

func (c cache) save(evidence trust.Evidence) {
	_ = cacheFormat.Save(c.path(evidence.Pin), cachedEvidence{Versioned: cacheFormat.Current(), Evidence: evidence})
}
