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

// cache stores the evidence about each pin, so that a plan without changes parses no dependency tree and makes no
// request.
type cache struct {
	dir string
	// services lists the addresses of the services that were asked. They are part of the cache key.
	services []string
}

type cachedEvidence struct {
	disk.Versioned
	trust.Evidence
}

// Increase the version of cacheFormat whenever the same lock would produce different evidence.
var cacheFormat = disk.Format[cachedEvidence]{Version: 1}

func (c cache) path(pin lock.Pin) string {
	identity, _ := json.Marshal(pin) // Encoding a pin cannot fail.
	sum := sha256.Sum256(fmt.Appendf(identity, "%d %q", cacheFormat.Version, c.services))
	return filepath.Join(c.dir, fmt.Sprintf("%x.json", sum[:16]))
}

// EvidencePath returns the path of the cache file for a pin's evidence.
func (s *Sources) EvidencePath(pin lock.Pin) string { return s.cache.path(pin) }

// load returns a pin's cached evidence, if it has any. Like save, it ignores errors, because the evidence can always be
// gathered again.
func (c cache) load(pin lock.Pin) (trust.Evidence, bool) {
	cached, err := cacheFormat.Load(c.path(pin))
	cached.Pin = pin
	return cached.Evidence, err == nil && cached.Version() > 0
}

func (c cache) save(evidence trust.Evidence) {
	_ = cacheFormat.Save(c.path(evidence.Pin), cachedEvidence{Versioned: cacheFormat.Current(), Evidence: evidence})
}
