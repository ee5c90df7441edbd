package pins

import (
	"strings"
	"testing"
)

func TestIndentationEstimatesTheSizeOfADeepCatalog(t *testing.T) {
	for _, item := range []string{"0", "[]", `"[,\""`} {
		deep := strings.Repeat("[", 500) + strings.Repeat(item+",", 1000) + item + strings.Repeat("]", 500)
		catalog := NewCatalog([]Definition{{Key: Key{Kind: Tool, Name: "a"}, JSON: `{"name":"a","b":` + deep + "}"}}, nil)
		if floor, size := catalog.Indentation(), len(catalog.Bytes()); floor > size || floor < size/4 {
			t.Errorf("%s: Indentation() = %d for a file of %d bytes, want at least a quarter of it", item, floor, size)
		}
	}
}
