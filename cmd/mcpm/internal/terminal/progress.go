package terminal

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"mcpm/providers/source"
	"mcpm/spec/printable"
)

// Progress shows the running tasks on one line of a terminal, and clears that line when they finish.
type Progress struct {
	Out io.Writer
	// Width returns the width of the terminal.
	Width func() int

	mutex sync.Mutex
	tasks []*task
	timer *time.Timer
}

// task is one piece of work. done and total count packages, and are zero for work that has none.
type task struct {
	label       string
	started     time.Time
	done, total int
}

const redrawEvery = 100 * time.Millisecond

// Track adds a task to the line. It implements [pinning.Tracker].
func (p *Progress) Track(label string) (source.Progress, func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	current := &task{label: label, started: time.Now()}
	p.tasks = append(p.tasks, current)
	if len(p.tasks) == 1 {
		p.draw()
	}
	report := func(done, total int) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		current.done, current.total = max(current.done, done), total
	}
	return report, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.tasks = slices.DeleteFunc(p.tasks, func(other *task) bool { return other == current })
		p.draw()
	}
}

// draw updates the line and schedules the next update. The caller must hold the mutex.
func (p *Progress) draw() {
	if p.timer != nil {
		p.timer.Stop()
	}
	line := []rune(printable.Line(p.text()))
	fmt.Fprint(p.Out, "\r\x1b[K", string(line[:max(0, min(len(line), p.Width()-1))]))
	if len(p.tasks) > 0 {
		p.timer = time.AfterFunc(redrawEvery, func() {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			if len(p.tasks) > 0 {
				p.draw()
			}
		})
	}
}

func (p *Progress) text() string {
	if len(p.tasks) == 0 {
		return ""
	}
	oldest := p.tasks[0]
	text := fmt.Sprintf("[%s] %s", time.Since(oldest.started).Truncate(time.Second), oldest.label)
	if oldest.total > 0 {
		text += fmt.Sprintf(": package %d of %d", oldest.done, oldest.total)
	}
	if others := len(p.tasks) - 1; others > 0 {
		text += fmt.Sprintf(", and %d more", others)
	}
	return text
}
