// Package judge runs the program that a guard's judge block names. That program decides what to do about findings
// that would otherwise only warn.
package judge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"

	"mcpm/providers/process"
	"mcpm/spec/guarding"
)

const (
	formatVersion = 1
	// maxRunning is how many copies of the program one session runs at once.
	maxRunning    = 4
	maxOutputSize = 64 << 10
)

// Case is the JSON that the program reads. All of it is redacted. Everything but Server, From and the rule ids may
// contain hostile text.
type Case struct {
	FormatVersion int    `json:"format_version"`
	Server        string `json:"server"`
	// From is "client" or "server".
	From string `json:"from"`
	// Method and Tool describe the request, even if the message is the reply.
	Method   string    `json:"method"`
	Tool     string    `json:"tool,omitempty"`
	Findings []Finding `json:"findings"`
	// Message is omitted if it is very long.
	Message json.RawMessage `json:"message,omitempty"`
}

// Finding is a warning that the program must decide on.
type Finding struct {
	Rule    string `json:"rule"`
	Path    string `json:"path,omitempty"`
	Excerpt string `json:"excerpt,omitempty"`
}

// Ruling is the JSON that the program prints. It applies to all the findings of a case.
type Ruling struct {
	Action guarding.Action `json:"action"`
	Reason string          `json:"reason"`
}

// Program is a judge's command. It is safe for concurrent use.
type Program struct {
	argv    []string
	dir     string
	timeout time.Duration
	// running has one element for each copy of the program that is running.
	running chan struct{}
}

// New returns a judge that runs argv in dir for each case. The timeout includes any wait for other cases to finish.
func New(argv []string, dir string, timeout time.Duration) *Program {
	return &Program{argv: argv, dir: dir, timeout: timeout, running: make(chan struct{}, maxRunning)}
}

// Decide runs the program on a case. The message of an error is a short clause that never quotes the program's output.
func (p *Program) Decide(ctx context.Context, c Case) (Ruling, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("it gave no answer in %s", p.timeout))
	defer cancel()
	select {
	case p.running <- struct{}{}:
		defer func() { <-p.running }()
	case <-ctx.Done():
		return Ruling{}, context.Cause(ctx)
	}
	c.FormatVersion = formatVersion
	var input bytes.Buffer
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(c); err != nil {
		return Ruling{}, err
	}
	var output limitedBuffer
	command := exec.CommandContext(ctx, p.argv[0], p.argv[1:]...)
	// WaitDelay is needed because a child of the program may keep its output open.
	command.Dir, command.Stdin, command.Stdout, command.WaitDelay = p.dir, &input, &output, 100*time.Millisecond
	killGroupOnCancel(command)
	if err := process.Run(command); ctx.Err() != nil {
		return Ruling{}, context.Cause(ctx)
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return Ruling{}, err
	}
	// A program on Windows may print a byte order mark first.
	var ruling Ruling
	if json.Unmarshal(bytes.TrimPrefix(output, []byte("\uFEFF")), &ruling) != nil ||
		ruling.Action == guarding.Redact || !slices.Contains(guarding.Actions, ruling.Action) {
		return Ruling{}, errors.New(`it must print one JSON object whose action is "pass", "warn", "ask" or "block"`)
	}
	return ruling, nil
}

// limitedBuffer collects output, and fails a write that would exceed maxOutputSize.
type limitedBuffer []byte

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if len(*b)+len(data) > maxOutputSize {
		return 0, io.ErrShortWrite
	}
	*b = append(*b, data...)
	return len(data), nil
}
