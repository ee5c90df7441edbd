//go:build unix

package relay

import (
	"strings"
	"testing"
	"time"
)

func TestAHangUpBehindAMessageThatIsNotRead(t *testing.T) {
	hasty := patient
	hasty.replies, hasty.exit = time.Millisecond, time.Millisecond
	r := newRig(t, Config{}, hasty)
	r.client.send(`{"method":"notifications/progress","params":{"message":"` + strings.Repeat("a ", 1<<19) + `"}}`)
	closeAll(r.client.w, r.client.r)
	if status := r.wait(); status != 143 {
		t.Errorf("status %d", status)
	}
}
