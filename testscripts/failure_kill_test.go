//go:build linux || darwin

package testscripts

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"
)

// killAfter starts an apply and kills it after the delay. It reports whether the apply was still running then, and
// how long it ran.
func (m *failureMachine) killAfter(delay time.Duration) (killed bool, took time.Duration) {
	command := m.apply()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	m.must(command.Start())
	began := time.Now()
	// The whole process group is killed, so that no npm process survives to write during the next round.
	kill := time.AfterFunc(delay, func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) })
	err := command.Wait()
	kill.Stop()
	if command.ProcessState.ExitCode() > 0 {
		m.t.Fatalf("an apply that was to be killed after %s failed by itself: %v", delay, err)
	}
	// mcpm waits for a client's lock until the lock is ten seconds old, so the test backdates the lock.
	_ = syscall.Utimes(m.path(".claude.json.lock"), make([]syscall.Timeval, 2))
	return err != nil, time.Since(began)
}

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	killsByState := map[startingState]int{applied: rounds(20, 680), cloned: rounds(0, 300), unlocked: rounds(0, 20)}
	for from, kills := range killsByState {
		if kills == 0 {
			continue
		}
		t.Run(string(from), func(t *testing.T) {
			t.Parallel()
			m, random := newFailureMachine(t, from), rand.New(rand.NewPCG(*seed, uint64(kills)))
			var killed, inTransaction, halfway int
			for killed < kills {
				m.reset()
				when := "after a kill at"
				// In half of the rounds, the apply that should recover from the kill is killed too.
				for again := true; again && killed < kills; again = random.IntN(2) == 0 {
					delay := time.Duration(random.Float64() * float64(m.applyTime))
					when += fmt.Sprintf(" %s", delay)
					hadJournal := m.inTransaction()
					hit, took := m.killAfter(delay)
					if !hit {
						// The machine's load varies, so the estimate adapts. A slightly long estimate lets kills reach the end
						// of the apply.
						m.applyTime = (3*m.applyTime + took) / 4
						break
					}
					killed, m.applyTime = killed+1, m.applyTime+m.applyTime/100
					if changed := m.mustBeOldOrNew(when); m.inTransaction() && !hadJournal {
						inTransaction++
						if changed {
							halfway++
						}
					}
				}
				m.mustRecover(when)
			}
			t.Logf("%d kills; %d left a journal that was not there before, %d of those with files changed",
				killed, inTransaction, halfway)
			if *thorough && from != unlocked && halfway == 0 {
				t.Error("no kill came in the middle of a transaction")
			}
		})
	}
}
