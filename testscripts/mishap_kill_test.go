//go:build linux || darwin

package testscripts

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"
)

// killAfter reports whether the apply was still running, and how long it ran.
func (m *mishap) killAfter(delay time.Duration) (killed bool, took time.Duration) {
	command := m.apply()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	m.must(command.Start())
	began := time.Now()
	// The whole group goes, so that no npm is left to write into the next round.
	kill := time.AfterFunc(delay, func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) })
	err := command.Wait()
	kill.Stop()
	if command.ProcessState.ExitCode() > 0 {
		m.t.Fatalf("an apply that was to be killed after %s failed by itself: %v", delay, err)
	}
	// A client's lock is waited for until it is ten seconds old.
	_ = syscall.Utimes(m.path(".claude.json.lock"), make([]syscall.Timeval, 2))
	return err != nil, time.Since(began)
}

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	for from, kills := range map[start]int{applied: rounds(20, 680), cloned: rounds(0, 300), unlocked: rounds(0, 20)} {
		if kills == 0 {
			continue
		}
		t.Run(string(from), func(t *testing.T) {
			t.Parallel()
			m, random := newMishap(t, from), rand.New(rand.NewPCG(*seed, uint64(kills)))
			var killed, inside, halfway int
			for killed < kills {
				m.reset()
				when := "after a kill at"
				// Every other time, the apply that should settle a kill is killed as well.
				for again := true; again && killed < kills; again = random.IntN(2) == 0 {
					delay := time.Duration(random.Float64() * float64(m.took))
					when += fmt.Sprintf(" %s", delay)
					wasInside := m.inTransaction()
					hit, took := m.killAfter(delay)
					if !hit {
						// The machine's load changes. An estimate that is a little long lets kills reach the very end.
						m.took = (3*m.took + took) / 4
						break
					}
					killed, m.took = killed+1, m.took+m.took/100
					if changed := m.mustBeWhole(when); m.inTransaction() && !wasInside {
						inside++
						if changed {
							halfway++
						}
					}
				}
				m.mustConverge(when)
			}
			t.Logf("%d kills; %d left a journal that was not there before, %d of those with files changed", killed, inside,
				halfway)
			if *thorough && from != unlocked && halfway == 0 {
				t.Error("no kill came in the middle of a transaction")
			}
		})
	}
}
