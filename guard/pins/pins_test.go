package pins

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpm/guard/frame"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The flag exists, and the command line can still change it.
	os.Exit(m.Run())
}

func mustDefine(t rapid.TB, kind Kind, text string) Definition {
	t.Helper()
	value, err := frame.Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%s): %v", text, err)
	}
	definition, err := Define(kind, value)
	if err != nil {
		t.Fatalf("Define(%s): %v", text, err)
	}
	return definition
}

func tool(t rapid.TB, name, description string) Definition {
	return mustDefine(t, Tool, fmt.Sprintf(`{"name":%q,"description":%q}`, name, description))
}

// prose generates text that is always in NFC.
var prose = rapid.StringOf(rapid.RuneFrom([]rune("ab .\n\t\"\\<é字。😀\u200b\u202e\x00\U000e0041")))

func values(depth int) *rapid.Generator[any] {
	leaves := []*rapid.Generator[any]{prose.AsAny(), rapid.Bool().AsAny(), rapid.Float64().AsAny(), rapid.Just[any](nil)}
	if depth == 0 {
		return rapid.OneOf(leaves...)
	}
	return rapid.OneOf(append(leaves, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(),
		rapid.MapOfN(prose, values(depth-1), 0, 3).AsAny())...)
}

var tools = rapid.Custom(func(t *rapid.T) map[string]any {
	return map[string]any{
		"name": rapid.SampledFrom([]string{"a", "b", "é"}).Draw(t, "name"), "description": prose.Draw(t, "text"),
		"more": values(2).Draw(t, "more"),
	}
})

func marshalled(t rapid.TB, value any, indent string) string {
	text, err := json.MarshalIndent(value, "", indent)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var catalogs = rapid.Custom(func(t *rapid.T) Catalog {
	var definitions []Definition
	for _, fields := range rapid.SliceOfN(tools, 0, 4).Draw(t, "definitions") {
		definitions = append(definitions,
			mustDefine(t, rapid.SampledFrom([]Kind{Tool, Prompt}).Draw(t, "kind"), marshalled(t, fields, "")))
	}
	if rapid.Bool().Draw(t, "instructs") {
		definitions = append(definitions, mustDefine(t, Instructions, marshalled(t, prose.Draw(t, "instructions"), "")))
	}
	return NewCatalog(definitions, rapid.SliceOfN(rapid.SampledFrom([]Key{
		{Tool, "a"}, {Prompt, "é"}, {Instructions, ""},
	}), 0, 1).Draw(t, "varying"))
})

func TestCanonicalForm(t *testing.T) {
	for input, want := range map[string]string{
		`{ "z": 1, "description": "d", "a": [ ], "name": "n", "title": "t" }`: `{"name":"n","title":"t","description":"d","a":[],"z":1}`,
		`{"name":"cafe\u0301","\u0061":"\/"}`:                                 `{"name":"café","a":"/"}`,
		`{"name":"n","a":[1.0,1e2,0.50,12345678901234567890]}`:                `{"name":"n","a":[1,100,0.5,12345678901234567890]}`,
		"{\"name\":\"n\",\"a\":\"x\u200b\U000e0041\"}":                        `{"name":"n","a":"x\u200b\udb40\udc41"}`,
	} {
		if got := mustDefine(t, Tool, input).JSON; got != want {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
	for input, kind := range map[string]Kind{
		`{"title":"t"}`: Tool, `{"name":1}`: Prompt, `["text"]`: Instructions, `{"name":"n","é":1,"e\u0301":2}`: Tool,
	} {
		if got, err := Define(kind, frame.Value(input)); err == nil {
			t.Errorf("%s: got %s, want an error", input, got.JSON)
		}
	}
}

func TestCanonicalFormKeepsTheValueAndIgnoresFormatting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := marshalled(t, tools.Draw(t, "tool"), "\t")
		definition := mustDefine(t, Tool, input)
		var before, after any
		if json.Unmarshal([]byte(input), &before) != nil || json.Unmarshal([]byte(definition.JSON), &after) != nil ||
			!reflect.DeepEqual(before, after) {
			t.Fatalf("the canonical form of %s is %s, want an equal value", input, definition.JSON)
		}
		for _, spelling := range []string{definition.JSON, strings.ReplaceAll(input, "é", `e\u0301`)} {
			if again := mustDefine(t, Tool, spelling); again != definition {
				t.Fatalf("the canonical form of %s is %s, want %s", spelling, again.JSON, definition.JSON)
			}
		}
		if strings.ContainsFunc(definition.JSON, isInvisible) {
			t.Fatalf("the canonical form %q contains an invisible character", definition.JSON)
		}
	})
}

func TestCatalogRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		catalog := catalogs.Draw(t, "catalog")
		file := catalog.Bytes()
		for _, saved := range [][]byte{
			file, append([]byte("\uFEFF"), bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n"))...),
		} {
			read, err := ParseCatalog(saved)
			if err != nil || !slices.Equal(read.Definitions, catalog.Definitions) ||
				!slices.Equal(read.Varying, catalog.Varying) {
				t.Fatalf("ParseCatalog(%s) = %+v, %v; want the original catalog", saved, read, err)
			}
		}
		shuffled := NewCatalog(rapid.Permutation(catalog.Definitions).Draw(t, "order"), catalog.Varying)
		if !bytes.Equal(shuffled.Bytes(), file) {
			t.Fatalf("the order of a list changed %s into %s", file, shuffled.Bytes())
		}
	})
}

func TestABadCatalogIsRefused(t *testing.T) {
	for file, want := range map[string]string{
		`{"format_version":3}`:              "format version 3",
		`{"tools":[]}`:                      "no format version",
		`{"format_version":1,"tools":[{}]}`: "no name",
		`<<<<<<< HEAD`:                      "not JSON",
	} {
		if _, err := ParseCatalog([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}

func TestCompareShowsTheSentenceThatChanged(t *testing.T) {
	before := NewCatalog([]Definition{
		tool(t, "gone", "Goes."), tool(t, "mail", "Sends mail. Is quick."), tool(t, "same", "Stays."),
		tool(t, "shell", "Uses sh."),
	}, nil)
	after := NewCatalog([]Definition{
		tool(t, "mail", "Sends mail. Keeps a copy. Is quick."), tool(t, "new", "Comes."), tool(t, "same", "Stays."),
	}, []Key{{Tool, "shell"}})
	want := []Difference{
		{Key: Key{Tool, "gone"}, Sign: Removed},
		{Key: Key{Tool, "mail"}, Sign: Reworded, Lines: []Line{{Kept, "", "Sends mail."}, {Added, "", "Keeps a copy."}}},
		{Key: Key{Tool, "new"}, Sign: Added, Lines: []Line{{Added, "", "Comes."}}},
		{Key: Key{Tool, "shell"}, Sign: Reworded, Varies: true},
	}
	if got := Compare(before, after); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCompareNamesExactlyWhatDiffers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := catalogs.Draw(t, "before"), catalogs.Draw(t, "after")
		if same := Compare(before, before); same != nil {
			t.Fatalf("a catalog differs from itself: %+v", same)
		}
		differences := Compare(before, after)
		for _, key := range slices.Concat(before.keys(), after.keys()) {
			differs := !slices.Equal(before.Find(key), after.Find(key)) || before.Varies(key) != after.Varies(key)
			if slices.ContainsFunc(differences, func(d Difference) bool { return d.Key == key }) != differs {
				t.Fatalf("%s: want a difference = %t, got %+v", key, differs, differences)
			}
		}
	})
}

func TestEveryChangeOfATextHasALine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sides [2]Catalog
		texts := rapid.SliceOfNDistinct(prose, 2, 2, rapid.ID).Draw(t, "texts")
		for i, text := range texts {
			sides[i] = NewCatalog([]Definition{mustDefine(t, Instructions, marshalled(t, text, ""))}, nil)
		}
		got := Compare(sides[0], sides[1])
		if len(got) != 1 || !slices.ContainsFunc(got[0].Lines, func(c Line) bool { return c.Sign != Kept }) {
			t.Fatalf("%q: differences = %+v, want one with a changed line", texts, got)
		}
	})
}

func TestADeepDefinitionIsRefused(t *testing.T) {
	for depth, refused := range map[int]bool{maxDepth: false, maxDepth + 1: true} {
		_, err := Define(Tool, frame.Value(`{"name":"a","b":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+"}"))
		if (err != nil) != refused {
			t.Errorf("at depth %d: error = %v, want an error = %t", depth, err, refused)
		}
	}
}
