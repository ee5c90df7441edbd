package frame

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func parsed(t *testing.T, text string) Value {
	t.Helper()
	v, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%s): %v", text, err)
	}
	return v
}

func TestReadMessage(t *testing.T) {
	for members, want := range map[string]error{
		`"id":1,"method":"a"`:                  nil,
		`"method":"a","extra":1`:               nil,
		`"id":"","result":null`:                nil,
		`"id":1,"result":{},"error":null`:      nil,
		`"id":1,"result":null,"error":{}`:      nil,
		`"id":null,"error":{}`:                 nil,
		`"id":null,"method":"a"`:               ErrAmbiguous,
		`"id":1.5,"method":"a"`:                ErrAmbiguous,
		`"id":1e999,"method":"a"`:              ErrAmbiguous,
		`"id":1,"method":["a"]`:                ErrAmbiguous,
		`"id":1,"method":"","result":{}`:       ErrAmbiguous,
		`"id":1,"method":"a","result":{}`:      ErrAmbiguous,
		`"id":1,"result":{},"error":{}`:        ErrAmbiguous,
		`"id":1,"error":"text"`:                ErrAmbiguous,
		`"id":1,"method":"a","param\u017f":{}`: ErrAmbiguous,
		`"id":1`:                               ErrAmbiguous,
		`"result":{}`:                          ErrAmbiguous,
	} {
		if _, err := ReadMessage(parsed(t, `{"jsonrpc":"2.0",`+members+`}`)); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", members, err, want)
		}
	}
	for _, other := range []string{`1`, `[]`, `{"id":1,"method":"GET"}`, `{"jsonrpc":2.0,"method":"a"}`} {
		if _, err := ReadMessage(parsed(t, other)); !errors.Is(err, ErrNotRPC) {
			t.Errorf("ReadMessage(%s) = %v, want ErrNotRPC", other, err)
		}
	}
}

func TestARequestNeedsNeitherIDNorParams(t *testing.T) {
	for want, got := range map[string]Value{
		`{"jsonrpc":"2.0","method":"ping"}`:                    Request(nil, "ping", nil),
		`{"jsonrpc":"2.0","id":1,"method":"ping"}`:             Request(Value("1"), "ping", nil),
		`{"jsonrpc":"2.0","id":1,"method":"ping","params":{}}`: Request(Value("1"), "ping", Value("{}")),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestIDsAreComparedByValue(t *testing.T) {
	classes := [][]string{
		{`5`, `5.0`, `0.5e1`}, {`"5"`, `"\u0035"`}, {`0`, `-0`}, {`""`}, {`9007199254740992`, `9007199254740993`},
	}
	table := map[ID]int{}
	for class, spellings := range classes {
		for _, spelling := range spellings {
			id, ok := parsed(t, spelling).ID()
			if earlier, seen := table[id]; !ok || seen && earlier != class {
				t.Errorf("%s is not a valid id, or equals the different id %s", spelling, classes[earlier][0])
			}
			table[id] = class
		}
	}
	five, _ := Value(`5`).ID()
	if other, _ := five.OtherType(); len(table) != len(classes) || table[other] != 1 {
		t.Errorf("ids = %v, and OtherType(5) = %v; want one id for each class, and the string \"5\"", table, other)
	}
}

func TestWithoutLeavesTheRest(t *testing.T) {
	for _, whole := range []string{`[ 0 ,1, 2 , 3]`, `{"a":0,"b" : 1 , "c":2,"d":3 }`} {
		for mask := range 16 {
			v := parsed(t, whole)
			drop := func(_, item Value) bool { return mask>>(item[0]-'0')&1 == 1 }
			rest := parsed(t, string(Splice(v, v.Without(drop))))
			for i := range 4 {
				if strings.Contains(string(rest), fmt.Sprint(i)) == (mask>>i&1 == 1) {
					t.Errorf("%s without the items in mask %04b = %s, want exactly the other items", whole, mask, rest)
				}
			}
		}
	}
}

func TestPartialMessages(t *testing.T) {
	for line, want := range map[string][]PartialMessage{
		`{"result":{"id":2,"a":"\"}\\"},"id":"a,b"}`:      {{Value(`"a,b"`), false}},
		`[log] [{"id":1,"method":"a"},{"id":2,"error":Na`: {{Value(`1`), true}, {Value(`2`), false}},
		`{"id":1,"result":0,"id":2}`:                      {{Value(`1`), false}, {Value(`2`), false}},
		`{"id":1,"level":"info"} {"method":"a"}`:          nil,
	} {
		if got := PartialMessages([]byte(line)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: %v, want %v", line, got, want)
		}
	}
}

func TestReader(t *testing.T) {
	reply := func(size int) string { return `{"result":"` + strings.Repeat("a", size-20) + `","id":7}` + "\n" }
	lines := []string{
		"a\r\n", reply(readSize - 1), reply(readSize), reply(MaxSize), "\n", reply(MaxSize + 1), reply(1 << 20), "last",
	}
	var pieces []io.Reader
	for _, line := range lines {
		pieces = append(pieces, strings.NewReader(line))
	}
	r := NewReader(iotest.HalfReader(io.MultiReader(pieces...)))
	for i, want := range lines {
		got, err := r.Next()
		if len(want) > MaxSize+1 {
			if tooLong, ok := errors.AsType[*TooLongError](err); !ok || !slices.Equal(tooLong.Messages[0].ID, Value("7")) {
				t.Errorf("line %d: error = %v, want a TooLongError with id 7", i, err)
			}
		} else if string(got) != want || err != nil {
			t.Errorf("line %d has %d bytes, want %d: %v", i, len(got), len(want), err)
		}
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("error after the last line = %v, want io.EOF", err)
	}
}

// The lines reuse the same memory in the reader, so a stale index would give wrong answers for the next line.
func TestIndexReleasesEarlierLines(t *testing.T) {
	quoted := func(text string, count int) string { return `["\n` + strings.Repeat(text, count) + "\"]\n" }
	r := NewReader(strings.NewReader(quoted("\xe9", 2*readSize) + quoted("a", minIndexed)))
	line, _ := r.Next()
	if _, index, err := r.Parse(line); len(index) != 0 || err != nil {
		t.Errorf("the index has %d strings with invalid UTF-8 (error %v), want none", len(index), err)
	}
	line, _ = r.Next()
	if _, index, err := r.Parse(line); len(index) != 1 || err != nil || r.texts.data != nil {
		t.Errorf("short line: %d indexed strings, large buffer of %d bytes, error %v; want 1, 0, nil", len(index),
			cap(r.texts.data), err)
	}
}

func TestEachLineHasItsOwnIndex(t *testing.T) {
	var lines []io.Reader
	var want []string
	for i, size := range []int{minIndexed, 2 * minIndexed, 1, 4 * readSize, 8 * readSize, minIndexed} {
		first, second := strings.Repeat(fmt.Sprint(i), size)+`"`, "\n"+strings.Repeat("é", size)
		lines = append(lines, strings.NewReader(fmt.Sprintf("[%q,%q]\n", first, second)))
		want = append(want, "[0]|"+first+"|false", "[1]|"+second+"|false")
	}
	r := NewReader(io.MultiReader(lines...))
	for i := range lines {
		line, _ := r.Next()
		v, index, err := r.Parse(line)
		isLong := len(line) > minIndexed
		if err != nil || isLong != (len(index) == 2) || !slices.Equal(walked(v, index), want[2*i:2*i+2]) {
			t.Errorf("line %d was read incorrectly, with %d indexed strings and error %v", i, len(index), err)
		}
	}
}
