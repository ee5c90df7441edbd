//go:build unix

package provenance

import (
	"syscall"
	"testing"
	"time"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/sigstore"
)

// BenchmarkVerify50 reads the trusted root and verifies 50 bundles from the tests' private Sigstore. A real bundle
// costs more to verify, because its proof is longer and its authority's key is larger.
func BenchmarkVerify50(b *testing.B) {
	authority := sigstore.New()
	options := Options{RootFile: writeFile(b, authority.TrustedRoot())}
	bundle, subjects := signed(authority, "a"), []source.Subject{subject("a")}
	start := cpuTime(b)
	for b.Loop() {
		verifier := New(options)
		for range 50 {
			if got, err := provenanceOf(b, verifier, [][]byte{bundle}, subjects); got.State != lock.Verified {
				b.Fatalf("Verify = %+v, %v; want verified", got, err)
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
