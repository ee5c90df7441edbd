//go:build unix

package relay

import (
	"strings"
	"testing"
	"time"

	"mcpm/guard/relay/stdio"
)

func TestAHangUpBehindAMessageThatIsNotRead(t *testing.T) {
	hasty := longTimeouts
	hasty.replies, hasty.exit = time.Millisecond, time.Millisecond
	r := newHarness(t, Config{}, hasty)
	r.client.send(`{"method":"notifications/progress","params":{"message":"` + strings.Repeat("a ", 1<<19) + `"}}`)
	stdio.CloseAll(r.client.w, r.client.r)
	if status := r.wait(); status != 143 {
		t.Errorf("status %d", status)
	}
}
