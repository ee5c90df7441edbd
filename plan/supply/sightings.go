package supply

import (
	"path/filepath"
	"strings"
	"time"

	"mcpm/providers/disk"
)

// sightings is a folder of the cache that records when this machine first saw each image. An image that
// min_release_age refuses never reaches the lock, so without this record it would never get older.
type sightings string

type sighting struct {
	disk.Versioned
	At time.Time `json:"at"`
}

var sightingFormat = disk.Format[sighting]{Version: 1}

// first returns when the digest was first seen, and records now if it is new. It ignores errors, because a lost
// record only makes an image look younger.
func (s sightings) first(digest string, now time.Time) time.Time {
	path := filepath.Join(string(s), strings.Replace(digest, ":", "-", 1)+".json")
	seen, err := sightingFormat.Load(path)
	if err == nil && !seen.At.IsZero() && seen.At.Before(now) {
		return seen.At
	}
	_ = sightingFormat.Save(path, sighting{sightingFormat.Current(), now})
	return now
}
