package disk

import (
	"encoding/json"
	"testing"
)

func FuzzPatch(f *testing.F) {
	f.Add([]byte("aaba"), []byte("aa"), 1, 1)
	f.Add([]byte("ab"), []byte("b"), 3, -1)
	f.Fuzz(func(t *testing.T, a, b []byte, head, tail int) {
		from, to := Present(a), Present(b)
		patch := NewPatch(from, to)
		if got, fits := patch.Apply(from); !fits || !got.Equal(to) {
			t.Fatalf("Apply = %q, %t; want %q", got.Data, fits, to.Data)
		}
		// A patch is read back from a file, which may be damaged.
		patch.Head, patch.Tail = head, tail
		if got, fits := patch.Apply(from); fits && len(got.Data) > len(a)+len(patch.Middle) {
			t.Fatalf("%+v gave %q, which is longer than its inputs", patch, got.Data)
		}
	})
}

func FuzzCountValues(f *testing.F) {
	f.Add(`a,"\`, uint8(2))
	f.Fuzz(func(t *testing.T, text string, repeats uint8) {
		list := []string{text}
		for range repeats {
			list = append(list, text)
		}
		if data, _ := json.Marshal(list); countValues(data) != len(list) {
			t.Fatalf("countValues(%s) = %d, want %d", data, countValues(data), len(list))
		}
	})
}
