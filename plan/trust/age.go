package trust

import (
	"fmt"
	"time"
)

// FormatAge says how long ago a release was made.
func FormatAge(released, now time.Time) string {
	const day = 24 * time.Hour
	ago := func(count time.Duration, unit string) string {
		if count == 1 {
			return "1 " + unit + " ago"
		}
		return fmt.Sprintf("%d %ss ago", count, unit)
	}
	switch since := now.Sub(released); {
	case released.IsZero():
		return "at an unknown time"
	case since < 0:
		return "in the future"
	case since < time.Hour:
		return ago(since/time.Minute, "minute")
	case since < 2*day:
		return ago(since/time.Hour, "hour")
	default:
		return ago(since/day, "day")
	}
}
