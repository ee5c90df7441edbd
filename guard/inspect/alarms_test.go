package inspect

import (
	"os"
	"strings"
	"testing"

	"mcpm/spec/guarding"
)

func TestFalseAlarmsPass(t *testing.T) {
	content, err := os.ReadFile("../../../shared/data/false-alarms/frames.ndjson")
	if err != nil {
		t.Skip("the frames are not in ../shared/data/false-alarms")
	}
	for line := range strings.Lines(string(content)) {
		m := message(t, line)
		got := New(Options{}).Message(m, Server, "tools/call")
		if m.ID.Is("pem-cut-short") {
			_, rest, _ := strings.Cut(line, `\n[cut]`)
			if !strings.Contains(string(got.Redacted), `\n[cut]`+strings.TrimSpace(rest)) {
				t.Errorf("redacted = %s, want the text after the key to be kept", got.Redacted)
			}
		} else if got.Action.Stricter(guarding.Warn) || got.Redacted != nil {
			t.Errorf("harmless message %s was stopped or redacted: %+v", m.ID, got.Findings)
		}
	}
}
