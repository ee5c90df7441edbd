package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mcpm/cmd/mcpm/internal/sarif"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/spec/stack"

	"golang.org/x/term"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/pinning"
	"mcpm/providers/disk"
	"mcpm/providers/source"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
)

// exitStatus is an error that sets the exit status and prints nothing.
type exitStatus int //nolint:errname // It is a result, carried as an error.

//nolint:errname // These are results too.
const (
	exitError   exitStatus = 1
	exitChanges exitStatus = 2
	exitRefused exitStatus = 3
)

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// reportError prints the error that ended a command, and returns the exit status.
func (a *app) reportError(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	refusals := a.printErrors(err)
	if len(refusals) == 0 {
		if a.format == markdownFormat {
			a.stdout().MarkdownFailure(err.Error())
		}
		return int(exitError)
	}
	if a.format != textFormat {
		_ = a.printReport(change.NewReport(nil, refusals)) // The refusal is already on stderr.
	}
	return int(exitRefused)
}

// printErrors prints each of the joined errors, and returns the refusals among them.
func (a *app) printErrors(err error) (refusals []finding.Finding) {
	if err == nil {
		return nil
	}
	for _, part := range splitErrors(err) {
		if diagnostics, ok := errors.AsType[*diag.Error](part); ok {
			diagnostics.Write(os.Stderr, terminal.HasColor(os.Stderr))
		} else if refusal, ok := errors.AsType[*finding.RefusalError](part); ok {
			refusals = append(refusals, refusal.Finding)
			a.stderr().Finding(refusal.Finding)
		} else if errors.Is(part, fs.ErrPermission) && !strings.Contains(part.Error(), "\n") {
			a.stderr().Error(part.Error() +
				"\nCheck who owns that path and its permissions; an earlier run with sudo is a common cause")
		} else {
			a.stderr().Error(part.Error())
		}
	}
	return refusals
}

// splitErrors undoes [errors.Join], so that each error gets a heading of its own. An error that wraps several
// others in a message of its own is not split.
func splitErrors(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, splitErrors(part)...)
	}
	return all
}

func (a *app) printer(out *os.File) view.Printer {
	home, _ := disk.Resolve(a.host.Machine.Home)
	return view.Printer{
		Out: out, Color: terminal.HasColor(out), Full: a.full, Personal: a.personal, Root: a.root, Home: home,
		Now: time.Now(),
	}
}

func (a *app) stdout() view.Printer { return a.printer(os.Stdout) }
func (a *app) stderr() view.Printer { return a.printer(os.Stderr) }

// messages returns the printer for messages to the user. Unless the output format is text, it uses stderr, so that
// stdout holds only the result.
func (a *app) messages() view.Printer {
	if a.format != textFormat {
		return a.stderr()
	}
	return a.stdout()
}

// printResult prints value as JSON or with the text function, depending on --format.
func printResult[T any](a *app, value T, text func(view.Printer, T)) error {
	if a.format == jsonFormat {
		return printJSON(value)
	}
	text(a.stdout(), value)
	return nil
}

// printReport prints a plan in the format that --format selects.
func (a *app) printReport(report change.Report) error {
	switch a.format {
	case markdownFormat:
		a.stdout().Markdown(report)
		return nil
	case sarifFormat:
		ws, err := a.workspace()
		if err != nil {
			return err
		}
		file, err := config.StackFile(ws)
		path, _ := disk.Within(ws.Repo.Top, filepath.Join(ws.Root(), stack.FileName))
		return errors.Join(err, printJSON(sarif.New(report, filepath.ToSlash(path), file)))
	default:
		return printResult(a, report, view.Printer.Plan)
	}
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func newTracker() pinning.Tracker {
	if !terminal.SupportsEscapes(os.Stderr) {
		return func(string) (source.Progress, func()) { return func(int, int) {}, func() {} }
	}
	const defaultWidth = 80
	progress := &terminal.Progress{Out: os.Stderr, Width: func() int {
		if width, _, _ := term.GetSize(int(os.Stderr.Fd())); width > 0 {
			return width
		}
		return defaultWidth
	}}
	return progress.Track
}
