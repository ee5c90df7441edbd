package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"syscall"
	"time"

	"mcpm/guard/local"
	"mcpm/guard/relay"
	"mcpm/guard/supervisor"
	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// follower watches the applied record during a session, so that the session follows each new apply.
type follower struct {
	launcher launcher
	calls    *local.CallLog
	// guard is the server's last guard, or nil. It stays until the session ends, even if an apply removes it.
	guard *state.Guard
	// watched holds the paths of the record and the vault, and stamps describes those files when they were last read.
	// stamps starts as nil, so that the first look also catches an apply that ran while mcpm was starting.
	watched []string
	stamps  []disk.Stamp
	// last is the setup that the relay was given most recently.
	last relay.Setup
	// parent is the id of the process that launched mcpm.
	parent int
	// endSession cancels the relay's context.
	endSession func()
}

// serve relays between the client and the server until the client disconnects.
func (l launcher) serve(ctx context.Context) (status int, err error) {
	f := &follower{launcher: l, calls: l.newCallLog(), parent: os.Getppid()}
	defer f.calls.Flush()
	f.last, err = f.setup()
	if err != nil {
		l.withStartRecording(Process{}).RecordStart(err)
		return 0, err
	}
	l.remindToApply()
	ctx, f.endSession = context.WithCancel(ctx)
	defer f.endSession()
	go f.endIfOrphaned(ctx)
	return runRelay(ctx, f.last, f.follow)
}

// endIfOrphaned ends the session when the client is gone. A client that was killed may have left its end of the pipes
// open in another process.
func (f *follower) endIfOrphaned(ctx context.Context) {
	for poll := time.Tick(time.Second); !f.isOrphaned(); {
		select {
		case <-ctx.Done():
			return
		case <-poll:
		}
	}
	f.endSession()
}

// isOrphaned reports whether the process that launched mcpm has exited. On Windows a parent's id never changes, and
// looking it up lists every process.
func (f *follower) isOrphaned() bool { return runtime.GOOS != "windows" && os.Getppid() != f.parent }

// follow returns the server's setup if the record or the secrets have been written since the last call, and otherwise
// nil.
func (f *follower) follow() *relay.Setup {
	stamps := stampsOf(f.watched)
	if slices.Equal(stamps, f.stamps) {
		return nil
	}
	isFirstLook := f.stamps == nil
	f.stamps = stamps
	record, err := f.launcher.checkout.Record()
	if err != nil {
		// A newer mcpm may have written the record. What was applied before was reviewed too, so it keeps running.
		f.launcher.warn("%s keeps its earlier settings: %v", f.launcher.address, err)
		return nil
	}
	if isFirstLook && reflect.DeepEqual(record, f.launcher.record) && f.launcher.identity() == f.last.Plan.LaunchID &&
		!f.launcher.checkout.SwitchedOff(f.launcher.address.Name()) {
		return nil
	}
	options := f.launcher.options
	options.Record = record
	options.Record.Root = f.launcher.record.Root // After a destroy, the record is empty.
	f.launcher = newLauncher(options, f.launcher.log)
	f.launcher.forClient = true
	setup, err := f.setup()
	if err != nil {
		setup = relay.Setup{Config: f.last.Config, Plan: supervisor.Plan{Refusal: fmt.Sprint("mcpm: ", err)}}
	}
	f.last = setup
	return &setup
}

// setup builds the relay's setup from the launcher's record, and updates the list of watched files. It starts nothing.
func (f *follower) setup() (relay.Setup, error) {
	l := f.launcher
	f.watched = []string{l.checkout.RecordPath()}
	if err := l.checkStartable(); errors.Is(err, ErrSwitchedOff) {
		return f.switchedOff(err), nil
	} else if err != nil {
		return relay.Setup{}, err
	}
	if block, guard := l.record.GuardOf(l.address.Name()); block != "" {
		f.guard = &guard
	}
	if len(l.server.SecretNames()) > 0 {
		f.watched = append(f.watched, l.vault().Path)
	}
	config, err := l.relayConfig(Process{calls: f.calls}, f.guard)
	if err != nil {
		return relay.Setup{}, err
	}
	plan := supervisor.Plan{LaunchID: l.identity(), StopAfter: l.server.StopAfter}
	guard := f.guard
	if guard != nil {
		plan.Answers, plan.PromisesChanges = l.answerStore(plan.LaunchID), true
	}
	return relay.Setup{Config: *config, Plan: plan, Prepare: func(ctx context.Context) (relay.Prepared, error) {
		return f.prepare(ctx, l, guard)
	}}, nil
}

// switchedOff returns the setup for a server that answers with no tools.
func (f *follower) switchedOff(why error) relay.Setup {
	config := f.last.Config
	if config.Name == "" {
		config = relay.Config{Name: f.launcher.address.Name(), Unguarded: true}
	}
	return relay.Setup{Config: config, Plan: supervisor.Plan{Refusal: fmt.Sprint("mcpm: ", why), SwitchedOff: true}}
}

// prepare gets the server ready for one start, when the relay needs it. It records a failure for "mcpm status".
func (f *follower) prepare(ctx context.Context, l launcher, guard *state.Guard) (relay.Prepared, error) {
	// The policy may have changed since the session began.
	if err := l.checkMachinePolicy(); err != nil {
		return relay.Prepared{}, err
	}
	// A signal now must also end a secret's command, which may be waiting for the user.
	signalled, wasAskedToExit := f.watchSignals()
	stopEndingOnSignal := context.AfterFunc(signalled, f.endSession)
	process, err := l.prepareApplied(ctx, f.calls)
	stopEndingOnSignal()
	if err == nil {
		process.config, err = l.relayConfig(process, guard)
	}
	if err != nil || process.bridge != nil {
		// There is no child process to forward a signal to, so stop watching, and act now on any signal that came.
		if wasAskedToExit(err) {
			f.endSession()
		}
		wasAskedToExit = func(error) bool { return false }
	}
	if err != nil {
		if ctx.Err() == nil {
			process.RecordStart(err)
			l.logFile().CouldNotStart(process.Redact(err.Error()))
		}
		process.Close()
		return relay.Prepared{}, err
	}
	return process.withLog(process.forRelay(wasAskedToExit), l.logFile()), nil
}

// watchSignals starts to watch for the signals with which a client asks mcpm to exit. signalled is cancelled by the
// first one. wasAskedToExit ends the watch, and reports whether a signal came or the client has gone. mcpm forwards its
// signals to a running server, and must not take the exit that follows for a crash.
func (f *follower) watchSignals() (signalled context.Context, wasAskedToExit func(error) bool) {
	// A signal that comes just before the server starts is not forwarded, so the session has a deadline too.
	const exitDeadline = 10 * time.Second
	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT,
		syscall.SIGTERM)
	cancelDeadline := context.AfterFunc(signalled, func() { time.AfterFunc(exitDeadline, f.endSession) })
	return signalled, func(error) bool {
		defer stop()
		return !cancelDeadline() || f.isOrphaned()
	}
}

// stampsOf returns a stamp for each file, which is zero if the file is missing.
func stampsOf(paths []string) []disk.Stamp {
	stamps := make([]disk.Stamp, len(paths))
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamps[i] = disk.StampOf(info)
		}
	}
	return stamps
}
