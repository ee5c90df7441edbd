package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// optionalData is the only thing whose absence may cause a skip.
const optionalData = "shared/data"

var (
	// progressLine matches the lines that "go test" prints only with -v.
	progressLine = regexp.MustCompile(`^(=== (RUN|PAUSE|CONT|NAME) |PASS\n)`)
	// logPrefix matches the file and line in front of each message that a test logs.
	logPrefix = regexp.MustCompile(`(?m)^ +\S+\.go:\d+: `)
	// scriptStop matches the log of a script that ran the command "stop", which passes without running the rest.
	scriptStop = regexp.MustCompile(`(?m)^ +> (\[.*\] +)*stop\b.*\n +stop\b`)
)

// event is one line of the output of "go test -json".
type event struct{ Action, Package, Test, Output string }

// packageResult collects a package's output, so that packages that run in parallel are printed one at a time.
type packageResult struct {
	// running maps each unfinished test to its output. The package's own output is under the empty name.
	running  map[string]string
	failures string
	skips    int
}

// report prints the events of "go test -json" as ordinary output. It returns an error if a test was skipped.
func report(events io.Reader, out io.Writer) error {
	packages, skips := map[string]*packageResult{}, 0
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadString('\n')
		var e event
		switch {
		case json.Unmarshal([]byte(line), &e) != nil:
			fmt.Fprint(out, line)
		case e.Package == "": // Compiler errors belong to no test package.
			fmt.Fprint(out, e.Output)
		default:
			if packages[e.Package] == nil {
				packages[e.Package] = &packageResult{running: map[string]string{}}
			}
			result := packages[e.Package]
			if result.add(e) {
				fmt.Fprint(out, result.text(e))
				skips += result.skips
			}
		}
		switch {
		case err == nil:
		case err != io.EOF:
			return err
		case skips > 0:
			return fmt.Errorf("%d skipped; a test may skip only because ../%s is missing", skips, optionalData)
		default:
			return nil
		}
	}
}

// add records an event, and reports whether the package has finished.
func (p *packageResult) add(e event) (finished bool) {
	if e.Action == "output" && !progressLine.MatchString(e.Output) {
		p.running[e.Test] += e.Output
	}
	if e.Action != "pass" && e.Action != "fail" && e.Action != "skip" {
		return false
	}
	if e.Test == "" {
		return true
	}
	output := p.running[e.Test]
	delete(p.running, e.Test)
	switch {
	case e.Action == "fail":
		p.failures += output
	case e.Action == "skip" && !strings.Contains(lastMessage(output), optionalData), scriptStop.MatchString(output):
		p.failures += fmt.Sprintf("%s--- FAIL: %s (skipped)\n", output, e.Test)
		p.skips++
	}
	return false
}

// lastMessage returns the last message that a test logged, which for a skipped test is the reason. Windows paths in it
// get forward slashes.
func lastMessage(output string) string {
	messages := logPrefix.Split(output, -1)
	message, _, _ := strings.Cut(messages[len(messages)-1], "--- SKIP")
	return strings.ReplaceAll(message, `\`, "/")
}

// text returns the output for a package, given the event that ended the package.
func (p *packageResult) text(end event) string {
	if end.Action != "fail" && p.skips == 0 {
		return p.running[""]
	}
	text := p.failures
	// A panic or a timeout leaves tests unfinished, and its stack trace is in their output.
	for _, test := range slices.Sorted(maps.Keys(p.running)) {
		if test != "" {
			text += p.running[test]
		}
	}
	if end.Action != "fail" {
		return fmt.Sprintf("%sFAIL\t%s\t[%d skipped]\n", text, end.Package, p.skips)
	}
	return text + p.running[""]
}
