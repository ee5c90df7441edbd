package flow

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/guard/behaviour/flow/memory"
)

// BenchmarkFingerprints measures the processor time for a result and for a call, on the source of Go's type checker.
func BenchmarkFingerprints(b *testing.B) {
	root, _ := exec.Command("go", "env", "GOROOT").Output()
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src/go/*/*.go"))
	var text []byte
	for _, file := range files {
		source, _ := os.ReadFile(file)
		text = append(text, source...)
	}
	if len(text) < 3<<19 {
		b.Fatal("Go's source is not installed")
	}
	m, offset := projectMemory{Memory: memory.Unshared()}, 0
	next := func(size int) []byte {
		offset = (offset + size) % (len(text) - size)
		return text[offset : offset+size]
	}
	for name, size := range map[string]int{"result-16K": 16 << 10, "result-1M": 1 << 20} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m.addText(m.AddResult(memory.Result{}, true, true), expectation{class: shared}, next(size), nil)
			}
		})
	}
	m.Memory = memory.Unshared()
	m.addText(m.AddResult(memory.Result{}, true, true), expectation{class: shared}, text[len(text)-100<<10:], nil)
	b.Run("call-16K", func(b *testing.B) {
		for b.Loop() {
			m.search(next(16 << 10))
		}
	})
}
