//go:build unix

package provenance

import (
	"os"
	"syscall"
	"testing"
	"time"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/sigstore"
)

// BenchmarkVerify50 reads the root and verifies 50 releases. It takes a real
// bundle where there is one, since a fixture's proof and key are cheaper to check.
func BenchmarkVerify50(b *testing.B) {
	authority := sigstore.New()
	options := Options{RootFile: writeFile(b, authority.TrustedRoot())}
	bundle, subjects := signed(authority, "a"), []source.Subject{subject("a")}
	if _, err := os.Stat(samplesDir); err == nil {
		bundle, _ = samples[0].read(b)
		options, subjects = samples[0].verifier().roots.options, samples[0].subjects()
	}
	start := cpuTime(b)
	for b.Loop() {
		verifier := New(options)
		for range 50 {
			if got, err := verifier.Verify(b.Context(), [][]byte{bundle}, subjects); got.State != lock.Verified {
				b.Fatalf("got %+v, %v", got, err)
			}
		}
	}
	b.ReportMetric((cpuTime(b)-start).Seconds()/float64(b.N), "cpu-s/op")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
