package probe

import (
	"context"
	"io"
	"os"
	"testing"
)

// .NET writes a byte order mark before its first line. The guard ignores the mark, so the probe must too.
func TestAByteOrderMarkDoesNotHideAReply(t *testing.T) {
	err := CheckStarts(t.Context(), func(_ context.Context, stdin, stdout, _ *os.File) (int, error) {
		if _, err := stdout.WriteString("\uFEFF" + `{"jsonrpc":"2.0","id":1,"result":{}}` + "\r\n"); err != nil {
			return 0, err
		}
		_, err := io.Copy(io.Discard, stdin)
		return 0, err
	})
	if err != nil {
		t.Errorf("CheckStarts() = %v, want no error", err)
	}
}
