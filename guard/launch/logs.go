package launch

import (
	"fmt"
	"io"

	"mcpm/guard/child"
	"mcpm/guard/logs"
	"mcpm/guard/relay"
	"mcpm/providers/state"
)

// FindLog returns the log of the applied server that [Run] would start for the same target.
func FindLog(home state.Home, dir, target string) (logs.File, error) {
	l, err := findApplied(home, dir, target, io.Discard)
	if err != nil {
		return "", err
	}
	// A server that is switched off still has a log, which may show why the user switched it off.
	if _, applied := l.record.Servers[l.address.Name()]; !applied || l.server.Direct {
		return "", l.checkStartable()
	}
	return l.logFile(), nil
}

func (l launcher) logFile() logs.File { return logs.File(l.checkout.LogPath(l.address.Name())) }

// withLog makes a run of the process write to its log.
func (p Process) withLog(prepared relay.Prepared, file logs.File) relay.Prepared {
	run, onExit := &logs.Run{File: file}, prepared.OnExit
	run.Started()
	prepared.Config.OnLogLines = func(lines []string) {
		// The relay leaves a secret that is a common word alone, but a file must not hold even that.
		for i, line := range lines {
			lines[i] = p.Redact(line)
		}
		run.AddLines(lines)
	}
	prepared.OnExit = func(status int, err error) bool {
		if err != nil {
			file.CouldNotStart(p.Redact(err.Error()))
		} else {
			run.Exited(status, status != 0 && !child.WasStopped(status))
		}
		return onExit(status, err)
	}
	return prepared
}

// remindToApply says in the client's log and in the server's own that the stack has changed since the apply, as after a
// git pull.
func (l launcher) remindToApply() {
	if changed, _ := l.checkout.StackChanged(); changed {
		text := fmt.Sprintf(
			`the stack in %s has changed since it was applied. %s runs as before until you run "mcpm apply"`,
			l.record.Root, l.address)
		l.warn("%s", text)
		l.logFile().Note(text)
	}
}
