package report

import (
	"math"
	"testing"
)

func FuzzGraph(f *testing.F) {
	f.Add("# c\n\"a\" -> b\nb,a\nc\ta\nd d\n")
	f.Fuzz(func(t *testing.T, text string) {
		graph, err := ParseGraph(text)
		if err != nil || len(graph.names) == 0 {
			return
		}
		total := 0.0
		for _, rank := range graph.pageRank() {
			total += rank
		}
		if math.Abs(total-1) > 1e-6 || len(graph.rankFiles("/")) == 0 {
			t.Fatalf("the ranks of %q add up to %v, want 1", graph.names, total)
		}
	})
}
