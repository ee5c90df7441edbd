package addr

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Address{
		"stack.acme":             Stack("acme"),
		"server.my-files":        Server("my-files"),
		"secret.github_token":    Secret("github_token"),
		"client.cursor":          Client("cursor"),
		`client.cursor["files"]`: Entry("cursor", "files"),
		"client.cursor[files]":   Entry("cursor", "files"),
	} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("Parse(%s) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "files", "server.", "sever.files", "server.a.b", `server.a["b"]`, `client.a["b]`, "client.a[]", "server.a\n",
	} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, got)
		}
	}
}

func TestJSON(t *testing.T) {
	data, err := json.Marshal(Entry("cursor", "files"))
	if err != nil || string(data) != `"client.cursor[\"files\"]"` {
		t.Fatalf("Marshal = %s, %v; want the address as users type it", data, err)
	}
	var got Address
	if err := json.Unmarshal(data, &got); err != nil || got.Kind() != KindClient || got.Name() != "cursor" ||
		got.EntryName() != "files" {
		t.Errorf("Unmarshal = %v, %v; want the original address", got, err)
	}
}

func TestComparePutsDependenciesFirst(t *testing.T) {
	want := []Address{
		Stack("z"), Secret("y"), Server("a"), Server("b"), Client("a"), Entry("a", "a"), Entry("a", "b"), Client("b"),
	}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, Compare)
	if !slices.Equal(got, want) {
		t.Errorf("sorted addresses = %v, want %v", got, want)
	}
}

func TestAnEntryOfAnyNameReadsBack(t *testing.T) {
	for _, name := range []string{"Team Notes", `a"]b`, "com.example/notes", "é\n\xff"} {
		want := Entry("cursor", name)
		if got, err := Parse(want.String()); got != want {
			t.Errorf("Parse(%s) = %s, %v; want the same address", want, got, err)
		}
	}
}
