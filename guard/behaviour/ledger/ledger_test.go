package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
)

func sample(n int) Row {
	return Row{
		Source: &Source{
			Origin: "/home/dev/projects/acme-web", Stack: "acme-web", Server: "files", Session: fmt.Sprintf("%012d", n/500),
			Tool: fmt.Sprint("edit_file", n%10), Pin: "0123456789ab",
		},
		Time: time.UnixMilli(1.8e12), Duration: 12 * time.Millisecond, BytesIn: int64(n), BytesOut: 4000, Tokens: 1000,
		Named: Named{Written: []string{fmt.Sprintf("/home/dev/projects/acme-web/src/components/part%d.tsx", n%300)}},
	}
}

// rowNumbers returns the n with which each stored row was created by sample.
func rowNumbers(t testing.TB, dir string) (numbers []int64) {
	t.Helper()
	for row, err := range Read(dir) {
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, row.BytesIn)
	}
	return numbers
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRowsRoundTripAnyText(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune("a \"\\\t\n\x1f\x00é")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		row := sample(rapid.IntMin(0).Draw(t, "number"))
		row.Kind, row.Outcome = Connection, Refused
		for _, field := range row.fields() {
			*field = text.Draw(t, "field")
		}
		for _, list := range row.lists() {
			*list = rapid.SliceOfN(text, 0, 3).Draw(t, "list")
		}
		d, line := decoder{sources: map[string]*Source{}}, appendRow(nil, row)
		if bytes.Count(line, []byte("\n")) != 1 || !d.decode(line[:len(line)-1]) || *d.row.Source != *row.Source {
			t.Fatalf("%q was decoded with source %+v, want one line with the original source", line, d.row.Source)
		}
		d.row.Source = row.Source
		if fmt.Sprint(d.row) != fmt.Sprint(row) {
			t.Fatalf("got %v, want %v", d.row, row)
		}
	})
}

func TestWritersShareAndRedact(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			w := &Writer{
				Dir: dir, Redact: func(s string) string { return strings.ReplaceAll(s, "part", "x") },
				OnError: func(err error) { t.Error(err) },
			}
			for n := range 500 {
				w.Add(sample(n))
				if n%50 == 49 {
					w.Flush()
				}
			}
		})
	}
	group.Wait()
	content, _ := os.ReadFile(segmentPath(dir, 1))
	if len(rowNumbers(t, dir)) != 2000 || bytes.Contains(content, []byte("part")) {
		t.Errorf("read %d rows from %.300s, want 2000 redacted rows", len(rowNumbers(t, dir)), content)
	}
}

func TestAPartialWriteLosesOneRow(t *testing.T) {
	dir, torn := t.TempDir(), appendRow(nil, sample(2))
	for cut := range len(torn) - 1 {
		must(t, os.RemoveAll(segmentPath(dir, 1)))
		must(t, appendToLedger(dir, append(appendRow(nil, sample(1)), torn[:cut]...), segmentSize))
		must(t, appendToLedger(dir, appendRow(nil, sample(3)), segmentSize))
		if got := fmt.Sprint(rowNumbers(t, dir)); got != "[1 3]" {
			t.Fatalf("after truncating at byte %d: rows = %s, want [1 3]", cut, got)
		}
	}
}

func TestTheOldestSegmentsAreDeleted(t *testing.T) {
	dir := t.TempDir()
	for n := range 50 {
		must(t, appendToLedger(dir, appendRow(nil, sample(n)), 1))
	}
	if got := rowNumbers(t, dir); len(got) != maxSegments-1 || got[len(got)-1] != 49 {
		t.Errorf("rows after rotation = %v, want the last maxSegments-1, ending with 49", got)
	}
	if size := len(appendRow(nil, sample(1e6))); size*1e6 > (maxSegments-1)*segmentSize {
		t.Errorf("a million rows of %d bytes do not fit in the segments", size)
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(segmentPath(dir, 1), []byte("mcpm ledger 2\n"), 0o600))
	var readErr error
	for _, readErr = range Read(dir) {
		break
	}
	for _, err := range []error{readErr, appendToLedger(dir, appendRow(nil, sample(1)), segmentSize)} {
		if err == nil || !strings.Contains(err.Error(), "Upgrade mcpm") {
			t.Errorf("error for a newer format = %v, want advice to upgrade", err)
		}
	}
}

func TestNamed(t *testing.T) {
	for _, c := range []struct {
		tool            string
		effect          tools.Effect
		arguments, want string
	}{
		{"read", tools.Undeclared, `{"paths":["a/../b","~/c","/d","b"]}`, "{[/srv/b /home/c /d] [] []}"},
		{"editFile", tools.Undeclared, `{"file_path":"a","content":{"path":"b"},"text":"/c"}`, "{[] [/srv/a] []}"},
		{"edit_preview", tools.ReadOnly, `{"path":"a"}`, "{[/srv/a] [] []}"},
		{"format", tools.Additive, `{"files":[{"path":"a"}]}`, "{[] [/srv/a] []}"},
		{"copy", tools.Undeclared, `{"source":"/a","destination":"/b","to":"ann"}`, "{[/a] [/b] []}"},
		{
			"fetch", tools.Undeclared,
			`{"urls":["https://me:pw@A.example:443/x?k=v","http://b.example:8080","file:///c"],"note":"https://d.example"}`,
			"{[/c] [] [a.example b.example:8080]}",
		},
	} {
		got := filepath.ToSlash(fmt.Sprint(BaseDirs{Dir: "/srv", Home: "/home"}.Named(c.tool, c.effect,
			frame.Value(c.arguments))))
		if got != c.want {
			t.Errorf("%s %s gave %s, want %s", c.tool, c.arguments, got, c.want)
		}
	}
}

func BenchmarkMillionRows(b *testing.B) {
	const million = 1_000_000
	w := &Writer{Dir: b.TempDir()}
	for n := range million {
		w.Add(sample(n))
		if n%10000 == 9999 {
			w.Flush()
		}
	}
	b.Run("ledger", func(b *testing.B) {
		for b.Loop() {
			if got := len(rowNumbers(b, w.Dir)); got != million {
				b.Fatalf("read %d rows, want a million", got)
			}
		}
	})
	b.Run("json", func(b *testing.B) {
		line, _ := json.Marshal(sample(1))
		for b.Loop() {
			for range million {
				must(b, json.Unmarshal(line, new(Row)))
			}
		}
	})
}
