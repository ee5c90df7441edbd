package limits

import (
	"testing"
	"time"
)

func TestTheWindowIsOneMinute(t *testing.T) {
	recent, now := window{}, time.Now()
	if !recent.allow(1, now) || recent.allow(1, now.Add(59*time.Second)) || !recent.allow(1, now.Add(time.Minute)) {
		t.Error("the rate limit did not reset after exactly one minute")
	}
}
