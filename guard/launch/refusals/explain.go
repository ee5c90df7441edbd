package refusals

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"mcpm/guard/confine"
	"mcpm/guard/frame"
	"mcpm/guard/grants"
	"mcpm/guard/mcp"
	"mcpm/spec/lazy"
)

const (
	// maxExplainedSize is the size of the longest reply that is searched. An error is rarely longer.
	maxExplainedSize = 64 << 10
	// maxExplained is how many refusals one note names.
	maxExplained = 5
)

// The expressions are compiled on first use, so that they do not slow down every start.
var (
	// failureWords matches the start of a result that reports a failure although it lacks isError, as many do.
	failureWords = lazy.Regexp(`(?i)^[^\n]{0,60}\b(error|failed|failure|unable to|could not|cannot)\b`)
	// missingWords and deniedWords match the errors that a sandbox causes for a file.
	missingWords = lazy.Regexp(`(?i)ENOENT|no such file|not exist|not found`)
	deniedWords  = lazy.Regexp(`(?i)EROFS|EACCES|EPERM|read-only file system|permission denied|not permitted`)
	// pathInText matches an absolute path that is in quotes, or else has no spaces.
	pathInText = lazy.Regexp(`['"](/[^'"\n]+)['"]|(?:^|[\s(])(/[^\s'":,)]+)`)
)

// Explain returns the edits that add a note to a failed reply, if the sandbox refused something after the request
// was sent, or refuses a path that the error names. It returns nil for any other reply.
func (r *Log) Explain(reply frame.Message, sentAt time.Time) []frame.Edit {
	if len(reply.Raw) > maxExplainedSize {
		return nil
	}
	message, content := reply.Error.Get("message"), reply.Result.Get("content")
	text := message.Text()
	for block := range content.Elements() {
		text += block.Get("text").Text() + "\n"
	}
	if reply.Error != nil || string(reply.Result.Get("isError")) == "true" {
		r.addNamedPaths(text)
	} else if len(r.since(sentAt, "")) == 0 || !failureWords().MatchString(text) {
		return nil
	}
	note := r.note(r.since(sentAt, text))
	switch {
	case note == "":
		return nil
	case message.Kind() == frame.String:
		return []frame.Edit{{Old: message, New: frame.NewString(message.Text() + "\n\n" + note)}}
	}
	return mcp.AddNote(reply.Result, note)
}

// since returns the refusals from start on, latest first. It adds the earlier ones whose target is in errorText,
// because a server may remember a failure.
func (r *Log) since(start time.Time, errorText string) (refusals []confine.Refusal) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, refusal := range slices.Backward(r.recent) {
		if !refusal.at.Before(start) || strings.Contains(errorText, refusal.Target) {
			refusals = append(refusals, refusal.Refusal)
		}
	}
	return refusals
}

// addNamedPaths records a refusal for each path in an error that the sandbox keeps from the server. This finds the
// refusals that the system does not report: those of stat, and all those on macOS.
func (r *Log) addNamedPaths(errorText string) {
	isDenied, sandbox := deniedWords().MatchString(errorText), r.sandbox
	if !isDenied && !missingWords().MatchString(errorText) || sandbox.Image != "" {
		return
	}
	for _, match := range pathInText().FindAllStringSubmatch(errorText, maxExplained) {
		path := filepath.Clean(match[1] + match[2])
		isKnown := slices.ContainsFunc(r.since(time.Time{}, ""), func(f confine.Refusal) bool { return f.Target == path })
		_, statErr := os.Stat(path)
		switch {
		case isKnown,
			grants.Covers(append([]string{sandbox.Home, sandbox.PackageCopy, "/proc", "/dev"}, sandbox.Write...), path):
		case !grants.Covers(sandbox.Read, path) && !sandbox.Exposes(runtime.GOOS, path):
			if statErr == nil {
				r.add(confine.Refusal{Kind: confine.RefusedRead, Target: path})
			}
		case isDenied && !grants.Covers(slices.Concat(confine.SystemFolders(runtime.GOOS), sandbox.Hidden), path):
			r.add(confine.Refusal{Kind: confine.RefusedWrite, Target: path})
		}
	}
}

// note returns the text for the model, or "" if there are no refusals.
func (r *Log) note(refusals []confine.Refusal) string {
	var refused, failed []string
	for _, refusal := range refusals[:min(len(refusals), maxExplained)] {
		if action := r.describe(refusal).Action; refusal.Kind == confine.Unreachable {
			failed = append(failed, action)
		} else {
			refused = append(refused, action)
		}
	}
	switch {
	case len(refused) > 0:
		return "mcpm: this server runs in a sandbox, which refused it this: " + strings.Join(refused, "; ") +
			`. Trying again gives the same result. "mcpm status" shows the user what was refused, and how to allow it.`
	case len(failed) > 0:
		return "mcpm: the server's sandbox allows the host, but the network failed in " + strings.Join(failed, "; ") + "."
	}
	return ""
}
