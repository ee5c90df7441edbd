package confine_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"mcpm/guard/confine"
)

// churn creates and removes a file the given number of times.
func churn(path, times string) error {
	for range number(times) {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return err
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

// Each operation is two system calls: one creates a file, and one removes it.
func BenchmarkMakeAndRemove(b *testing.B) {
	if probed().Level == confine.None {
		b.Skip("this machine has no sandbox")
	}
	for name, count := range map[string]int{"kernel": 0, "supervisor": 25} {
		b.Run(name, func(b *testing.B) {
			dir := must(filepath.EvalSymlinks(b.TempDir()))
			sandbox := confine.Sandbox{Level: probed().Level, Write: []string{dir}}
			for i := range count {
				sandbox.Protected = append(sandbox.Protected, filepath.Join(dir, "protected-"+strconv.Itoa(i)))
			}
			command := confine.Command{
				Path: must(os.Executable()), Dir: dir, Args: []string{"attempt", "churn file " + strconv.Itoa(b.N)},
			}
			if status, err := confine.Run(b.Context(), sandbox, command); status != 0 || err != nil {
				b.Fatal(status, err)
			}
		})
	}
}
