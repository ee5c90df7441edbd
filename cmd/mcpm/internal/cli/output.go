package cli

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"mcpm/cmd/mcpm/internal/sarif"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/providers/disk"
	"mcpm/providers/source"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// ExitStatus is an error that sets the exit status and prints nothing.
type ExitStatus int //nolint:errname // It is a result, carried as an error.

// These are the statuses for a failure, for pending changes, and for a refusal.
//
//nolint:errname // These are results too.
const (
	ExitError   ExitStatus = 1
	ExitChanges ExitStatus = 2
	ExitRefused ExitStatus = 3
)

func (s ExitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// ReportError prints the error that ended a command, and returns the exit status.
func (a *App) ReportError(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[ExitStatus](err); ok {
		return int(status)
	}
	refusals := a.PrintErrors(err)
	if len(refusals) == 0 {
		if a.Format == MarkdownFormat {
			a.Stdout().MarkdownFailure(err.Error())
		}
		return int(ExitError)
	}
	if a.Format != TextFormat {
		_ = a.PrintReport(change.NewReport(nil, refusals)) // The refusal is already on stderr.
	}
	return int(ExitRefused)
}

// PrintErrors prints each of the joined errors, and returns the refusals among them. A permission error that has no
// advice of its own gets some.
func (a *App) PrintErrors(err error) (refusals []finding.Finding) {
	if err == nil {
		return nil
	}
	for _, part := range splitErrors(err) {
		if diagnostics, ok := errors.AsType[*diag.Error](part); ok {
			diagnostics.Write(os.Stderr, terminal.HasColor(os.Stderr))
		} else if refusal, ok := errors.AsType[*finding.RefusalError](part); ok {
			refusals = append(refusals, refusal.Finding)
			a.Stderr().Finding(refusal.Finding)
		} else if errors.Is(part, fs.ErrPermission) && !strings.Contains(part.Error(), "\n") {
			a.Stderr().Error(part.Error() +
				"\nCheck who owns that path and its permissions; an earlier run with sudo is a common cause")
		} else {
			a.Stderr().Error(part.Error())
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

func (a *App) printer(out *os.File) view.Printer {
	home, _ := disk.Resolve(a.Host.Machine.Home)
	return view.Printer{
		Out: out, Color: terminal.HasColor(out), Full: a.full, Personal: a.Personal, Root: a.Root, Home: home,
		Now: time.Now(),
	}
}

// Stdout returns the printer for results.
func (a *App) Stdout() view.Printer { return a.printer(os.Stdout) }

// Stderr returns the printer for errors and questions.
func (a *App) Stderr() view.Printer { return a.printer(os.Stderr) }

// Messages returns the printer for messages to the user. Unless the output format is text, it uses stderr, so that
// Stdout holds only the result.
func (a *App) Messages() view.Printer {
	if a.Format != TextFormat {
		return a.Stderr()
	}
	return a.Stdout()
}

// PrintResult prints value as JSON or with the text function, depending on --format.
func PrintResult[T any](a *App, value T, text func(view.Printer, T)) error {
	if a.Format == JSONFormat {
		return PrintJSON(value)
	}
	text(a.Stdout(), value)
	return nil
}

// PrintReport prints a plan in the format that --format selects.
func (a *App) PrintReport(report change.Report) error {
	switch a.Format {
	case MarkdownFormat:
		a.Stdout().Markdown(report)
		return nil
	case SARIFFormat:
		ws, err := a.Workspace()
		if err != nil {
			return err
		}
		file, err := config.StackFile(ws)
		path, _ := disk.Within(ws.Repo.Top, filepath.Join(ws.Root(), stack.FileName))
		return errors.Join(err, PrintJSON(sarif.New(report, filepath.ToSlash(path), file)))
	default:
		return PrintResult(a, report, view.Printer.Plan)
	}
}

// PrintJSON prints a value as indented JSON.
func PrintJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// newTracker returns the function that shows the progress of long tasks. It shows nothing unless stderr is a terminal.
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
