package frame

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var seeds = []string{
	``, ` `, `{}`, `[]`, `[ ]`, `{ }`, `[1,]`, `{"a":1,}`, `{"a" 1}`, `[1 2]`, `1 2`, `tru`, `nul`, `true`, `-`, `-0`,
	`01`, `1.`, `1e`, `1E+5`,
	`"`, `"\`, `"\x"`, `"\u12"`, `"\u12g4"`, "\"\t\"", "\"0123456789\x1f\"", "\"\x7f\xff\xe2\x82\"", "\xef\xbb\xbf{}",
	"{}\x00", `NaN`,
	`"\ud83d\ude00 \ud83d \ude00\ud83d\u0041 \ud83d\ud83d\ude00"`, `"\\\\\"\\"`, `"\b\f\n\r\t\/\u0000"`,
	`{"a":1,"\u0061":2}`, "{\"\xff\":1,\"\\ud800\":2}",
	` { "a" : [ 1 , "b" , { "c" : null } , [ ] , "d" ] , "" : "e" } ` + "\r\n",
	`{"jsonrpc":"2.0","id":5.0,"method":"a","params":{"x":"y"}}`, `{"jsonrpc":"2.0","id":"5","result":{},"error":null}`,
	`{"jsonrpc":"2.0","id":1,"ID":2,"result":{}}`, `{"jsonrpc":"2.0","id":1,"result":{},"reſult":[]}`,
	`{"jsonrpc":"2.0","id":null,"error":{"code":1}}`, `{"jsonrpc":"2.0","m\u0065thod":"a\/b"}`,
	`{"jsonrpc":"2.0","result":{"a":["say \"one\" and \\","\"two\"\n"]},"id":"\"3\""}`,
	"[\"\xc3\\u00a9\\u00e9\xa9 \xe2\x82\\n\"]",
}

// FuzzParse checks that the package reads everything as encoding/json does.
func FuzzParse(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		PartialMessages(line)
		v, err := Parse(line)
		indexing := parser{texts: make([]byte, len(line))}
		if again, otherErr := indexing.parse(line); !bytes.Equal(again, v) || fmt.Sprint(otherErr) != fmt.Sprint(err) {
			t.Fatalf("parsing with an index = %q, %v; want the same as without: %q, %v", again, otherErr, v, err)
		}
		if errors.Is(err, ErrDepth) {
			return
		}
		if !json.Valid(line) {
			if err == nil {
				t.Fatal("Parse accepted invalid JSON")
			}
			return
		}
		var want reference
		tree := want.read(decoder(line), "", true)
		if want.duplicate != errors.Is(err, ErrDuplicate) || !want.duplicate && err != nil {
			t.Fatalf("Parse error = %v, want ErrDuplicate = %v and no other error", err, want.duplicate)
		}
		if err != nil {
			return
		}
		if got := treeOf(t, v); !reflect.DeepEqual(got, tree) {
			t.Fatalf("read %#v, want %#v", got, tree)
		}
		for _, index := range []Index{emptyIndex, indexing.index} {
			if got := walked(v, index); !slices.Equal(got, want.strings) {
				t.Fatalf("walked %q with an index of %d, want %q", got, len(index), want.strings)
			}
			compareEnvelope(t, v, index)
		}
	})
}

// walked describes each string that [Index.Walk] visits.
func walked(v Value, index Index) (visits []string) {
	index.Walk(v, func(path Path, s Value, isKey bool) bool {
		text, known := index.Text(s)
		if !known {
			text = []byte(s.Text())
		}
		visits = append(visits, fmt.Sprint(path, "|", string(text), "|", isKey))
		return true
	})
	return visits
}

func decoder(b []byte) *json.Decoder {
	d := json.NewDecoder(bytes.NewReader(b))
	d.UseNumber()
	return d
}

// reference records the duplicate keys and the strings that encoding/json finds in a value.
type reference struct {
	duplicate bool
	strings   []string
}

func (r *reference) read(d *json.Decoder, path string, top bool) any {
	token, _ := d.Token()
	switch token {
	case json.Delim('['):
		list := []any{}
		for d.More() {
			list = append(list, r.read(d, fmt.Sprintf("%s[%d]", path, len(list)), false))
		}
		_, _ = d.Token()
		return list
	case json.Delim('{'):
		object := map[string]any{}
		if !top {
			path += "."
		}
		for d.More() {
			token, _ := d.Token()
			key := token.(string)
			_, seen := object[key]
			r.duplicate = r.duplicate || seen
			r.strings = append(r.strings, path+key+"|"+key+"|true")
			object[key] = r.read(d, path+key, false)
		}
		_, _ = d.Token()
		return object
	}
	if text, ok := token.(string); ok {
		r.strings = append(r.strings, path+"|"+text+"|false")
	}
	return token
}

func treeOf(t *testing.T, v Value) any {
	switch v.Kind() {
	case Object:
		object := map[string]any{}
		for key := range v.Members() {
			object[key.Text()] = treeOf(t, v.Get(key.Text()))
		}
		return object
	case Array:
		list := []any{}
		for element := range v.Elements() {
			list = append(list, treeOf(t, element))
		}
		return list
	case String:
		if again, err := Parse(AppendString(nil, v.Text())); err != nil || !again.Is(v.Text()) {
			t.Fatalf("%s was encoded again as %s (error %v), want the same text", v, again, err)
		}
		return string(v.AppendText(nil))
	case Number:
		return json.Number(v)
	case Bool:
		return string(v) == "true"
	default:
		return nil
	}
}

// compareEnvelope compares with decoding into a struct, which accepts keys in any case.
func compareEnvelope(t *testing.T, v Value, index Index) {
	m, err := index.ReadMessage(v)
	if err != nil {
		return
	}
	var want struct {
		Method                    string
		ID, Params, Result, Error json.RawMessage
	}
	same := func(got Value, want json.RawMessage) bool {
		return bytes.Equal(got, want) || got == nil && string(want) == "null"
	}
	if err := json.Unmarshal(v, &want); err != nil || m.Method != want.Method ||
		!same(m.ID, want.ID) || !same(m.Params, want.Params) || !same(m.Result, want.Result) || !same(m.Error, want.Error) {
		t.Fatalf("read %q, want %q (%v)", []Value{Value(m.Method), m.ID, m.Params, m.Result, m.Error}, want, err)
	}
}

func TestParseLimits(t *testing.T) {
	var many strings.Builder
	for i := range 100 {
		fmt.Fprintf(&many, `"hostile%d":0,`, i)
	}
	for line, want := range map[string]error{
		strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth): nil,
		strings.Repeat("[", MaxDepth+1):                               ErrDepth,
		strings.Repeat(`{"hostile":`, MaxDepth+1):                     ErrDepth,
		"{" + many.String() + `"other":0}`:                            nil,
		"{" + many.String() + `"hostile3":0}`:                         ErrDuplicate,
		"{" + many.String() + `"hostile\u00399":0}`:                   ErrDuplicate,
		"hostile": ErrSyntax,
	} {
		if _, err := Parse([]byte(line)); !errors.Is(err, want) || strings.Contains(fmt.Sprint(err), "hostile") {
			t.Errorf("%.40s: %v, want %v", line, err, want)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	const sample = "The report describes each value that the service returns, and when it’s kept.\n\nif len(rows) " +
		"== 0 {\n\treturn \"none\"\n}\n"
	line := ResultReply(Value("1"), AppendString(nil, strings.Repeat(sample, 1<<20/len(sample))))
	var text []byte
	lines := NewReader(nil)
	for name, read := range map[string]func(){
		"json.Valid":  func() { json.Valid(line) },
		"Parse":       func() { _, _ = Parse(line) },
		"indexed":     func() { _, _, _ = lines.Parse(line) },
		"ReadMessage": func() { _, _ = ReadMessage(line) },
		"AppendText":  func() { text = line[33 : len(line)-1].AppendText(text[:0]) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(line)))
			b.ReportAllocs()
			for b.Loop() {
				read()
			}
		})
	}
}
