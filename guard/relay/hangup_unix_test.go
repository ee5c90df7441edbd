//go:build unix

package relay

import (
	"strings"
	"testing"
	"time"

	"mcpm/guard/relay/stdio"
)

func TestAHangUpBehindAMessageThatIsNotRead(t *testing.T) {
	shortTimeouts := longTimeouts
	shortTimeouts.replies, shortTimeouts.exit = time.Millisecond, time.Millisecond
	h := newHarness(t, Config{}, shortTimeouts)
	h.client.send(`{"method":"notifications/progress","params":{"message":"` + strings.Repeat("a ", 1<<19) + `"}}`)
	stdio.CloseAll(h.client.w, h.client.r)
	if status := h.wait(); status != 143 {
		t.Errorf("exit status = %d, want 143", status)
	}
}
