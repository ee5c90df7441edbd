// Package transcript applies the guard's rules to recorded messages. It checks each message on its own, so it uses
// no pins, does not pair replies with requests, and applies no rate limits.
package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpm/guard/behaviour/gate"
	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

// Verdict is the result of checking one frame, which is a JSON-RPC message or a batch of them.
type Verdict struct {
	Action   guarding.Action `json:"action"`
	Findings []Finding       `json:"findings"`
	// Error says why the frame could not be parsed.
	Error string `json:"error,omitempty"`

	// unreadable is true if the line is not a JSON-RPC message at all.
	unreadable bool
}

// Finding is one match of a rule.
type Finding struct {
	Rule     string           `json:"rule"`
	Severity finding.Severity `json:"severity"`
	Path     string           `json:"path"`
	Action   guarding.Action  `json:"action"`
	Excerpt  string           `json:"excerpt,omitempty"`
}

// Check yields a verdict for each line that is not blank, as soon as it has been read. If the input is a single
// message, it may span several lines.
func Check(in io.Reader) iter.Seq2[Verdict, error] {
	return func(yield func(Verdict, error) bool) {
		inspector := inspect.New(inspect.Options{})
		lines := frame.NewReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
		for line, err := range frames(lines) {
			verdict := Verdict{Action: guarding.Pass, Findings: []Finding{}}
			if _, tooLong := errors.AsType[*frame.TooLongError](err); tooLong {
				verdict.refuse("frame-too-large", err)
			} else if err != nil {
				yield(Verdict{}, err)
				return
			} else {
				verdict.checkLine(inspector, line)
			}
			if !yield(verdict, nil) {
				return
			}
		}
	}
}

// frames yields the lines that are not blank, or the whole input if it is one message over several lines.
func frames(lines *frame.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for first := true; ; {
			line, err := lines.Next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil && len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			pieces := [][]byte{line}
			if first && err == nil {
				pieces, err = readMultiline(lines, line)
			}
			for _, piece := range pieces {
				first = false
				if !yield(piece, err) {
					return
				}
			}
		}
	}
}

// readMultiline reads the rest of the input if the first line is not valid JSON. It returns the whole input if that is
// one JSON value, and otherwise its separate lines.
func readMultiline(lines *frame.Reader, first []byte) ([][]byte, error) {
	if _, err := frame.Parse(first); !errors.Is(err, frame.ErrSyntax) {
		return [][]byte{first}, nil
	}
	whole := bytes.Clone(first)
	for len(whole) <= frame.MaxSize {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return [][]byte{nil}, err
		}
		whole = append(whole, line...)
	}
	if _, err := frame.Parse(whole); !errors.Is(err, frame.ErrSyntax) {
		return [][]byte{whole}, nil
	}
	var pieces [][]byte
	for line := range bytes.Lines(whole) {
		if len(bytes.TrimSpace(line)) > 0 {
			pieces = append(pieces, line)
		}
	}
	return pieces, nil
}

// checkLine adds the findings for a message, or for each message of a batch.
func (v *Verdict) checkLine(inspector *inspect.Inspector, line []byte) {
	value, err := frame.Parse(line)
	if err != nil {
		v.refuse("frame-ambiguous", err)
		return
	}
	if value.Kind() != frame.Array {
		v.checkMessage(inspector, value)
	}
	for element := range value.Elements() {
		v.checkMessage(inspector, element)
	}
}

// checkMessage adds the inspector's findings for one message and, for a tool call, the gate's.
func (v *Verdict) checkMessage(inspector *inspect.Inspector, value frame.Value) {
	message, err := frame.ReadMessage(withEnvelope(value))
	if err != nil {
		v.refuse("frame-ambiguous", err)
		return
	}
	for _, found := range inspector.Message(message, inspect.Unknown, "").Findings {
		v.add(Finding{Rule: found.Rule, Path: found.Path, Action: found.Action, Excerpt: found.Excerpt})
	}
	if message.Method != mcp.CallTool {
		return
	}
	call := gate.Call{Tool: message.Params.Get("name").Text(), Arguments: message.Params.Get("arguments")}
	for _, match := range gate.New(guarding.Settings{}).Call(call, time.Now()) {
		path, _ := inspector.Redact([]byte(cmp.Or(match.Path, "params")))
		v.add(Finding{Rule: match.Rule, Path: printable.Line(string(path)), Action: match.Action})
	}
}

// withEnvelope adds the JSON-RPC version and a reply's id if they are missing, as they often are in logs and in
// hand-written messages.
func withEnvelope(value frame.Value) frame.Value {
	isReply := value.Get("result") != nil
	if !isReply && value.Get("method") == nil && value.Get("error") == nil {
		return value
	}
	opening := []byte("{")
	if value.Get("jsonrpc") == nil {
		opening = append(opening, `"jsonrpc":"2.0",`...)
	}
	if isReply && value.Get("id") == nil {
		opening = append(opening, `"id":0,`...)
	}
	return append(opening, value[1:]...)
}

// refuse blocks a frame that cannot be read.
func (v *Verdict) refuse(rule string, cause error) {
	v.unreadable = errors.Is(cause, frame.ErrSyntax) || errors.Is(cause, frame.ErrNotRPC)
	v.Error = "the frame cannot be read: " + cause.Error()
	v.add(Finding{Rule: rule, Action: guarding.Block})
}

// add adds a finding with the severity for its action, and raises the verdict's action to match.
func (v *Verdict) add(found Finding) {
	found.Severity = finding.Warning
	if found.Action == guarding.Block {
		found.Severity = finding.Error
	}
	v.Findings = append(v.Findings, found)
	if found.Action.Stricter(v.Action) {
		v.Action = found.Action
	}
}
