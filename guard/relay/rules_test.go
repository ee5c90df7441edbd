package relay

import (
	"encoding/json"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/flow/memory"
	"mcpm/guard/behaviour/judge"
	"mcpm/guard/relay/rule"
	"mcpm/guard/relay/stdio"
	"mcpm/spec/guarding"
)

func TestExamples(t *testing.T) {
	for _, described := range rule.All() {
		t.Run(described.ID, func(t *testing.T) {
			for wantMatch, examples := range map[bool][]string{true: described.Fires, false: described.Spares} {
				for _, example := range examples {
					got := play(t, example).eventsOf(described.ID)
					if wantMatch != (len(got) > 0) || wantMatch && got[0].Action != described.Action {
						t.Errorf("example %s: wrong events for its rule: %+v", example, got)
					}
				}
			}
		})
	}
}

var (
	stepPattern = regexp.MustCompile(`^(?:(\d+) × )?(client|server): (.*)$`)
	sizePattern = regexp.MustCompile(`\((\d+) MiB\)`)
)

func play(t *testing.T, transcript string) *harness {
	var settings struct {
		guarding.Settings
		Judge []string
	}
	steps := strings.Split(transcript, " | ")
	if key, value, ok := strings.Cut(steps[0], " = "); ok {
		if err := json.Unmarshal([]byte(`{"`+key+`":`+value+`}`), &settings); err != nil {
			t.Fatal(err)
		}
		steps = steps[1:]
	}
	config := Config{Settings: settings.Settings, JoinFlow: func() *flow.Session {
		unshared := func() (*memory.Memory, error) { return memory.Unshared(), nil }
		return flow.NewSession(flow.Site{Remotes: func() map[string]string { return nil }}, unshared, nil)
	}}
	if settings.Judge != nil {
		config.Judge = judge.New(settings.Judge, "", testTimeout)
	}
	h := newHarness(t, config, longTimeouts)
	go func() { _, _ = io.Copy(io.Discard, h.log.r) }()
	ownID := ""
	for _, step := range steps {
		parts := stepPattern.FindStringSubmatch(step)
		from, to := h.client, h.server
		if parts[2] == "server" {
			from, to = to, from
		}
		line := sizePattern.ReplaceAllStringFunc(strings.Replace(parts[3], "(the guard's)", ownID, 1),
			func(size string) string {
				mebibytes, _ := strconv.Atoi(sizePattern.FindStringSubmatch(size)[1])
				return strings.Repeat("a b ", mebibytes<<18)
			})
		times, _ := strconv.Atoi(parts[1])
		const sentinel = `{"method":"notifications/sentinel"}`
		sent := stdio.Go(func() {
			for n := range max(times, 1) {
				from.send(strings.Replace(line, `"id":N`, `"id":`+strconv.Itoa(n), 1))
			}
			from.send(sentinel)
		})
		for m := to.message(); string(m.Raw) != rpc(sentinel); m = to.message() {
			ownID = string(m.ID)
		}
		<-sent
	}
	if config.Judge != nil {
		h.session.judgeRuns.Wait()
	}
	return h
}
