package configfile

import (
	"testing"

	"mcpm/providers/clients/tree"
)

func TestFlagIsSetAndCleared(t *testing.T) {
	inList := Flag{Keys: []string{"a", "off"}, Value: tree.NewString("", "x")}
	inMap := Flag{Keys: []string{"a", "x"}, Value: &tree.Node{Kind: tree.Literal, Key: "enabled", Text: "false"}}
	for _, c := range []struct {
		name    string
		flag    Flag
		file    string
		cleared string
	}{
		{"a list with other items", inList, `{"a": {"off": ["y"]}}`, `{"a": {"off": ["y"]}}`},
		{"no list", inList, `{"a": {"b": 1}}`, `{"a": {"b": 1}}`},
		{"no map, and a comment", inList, "{\n  // Mine.\n  \"b\": 1\n}\n", "{\n  // Mine.\n  \"b\": 1\n}\n"},
		{"a byte order mark and CRLF", inList, "\ufeff{\r\n  \"b\": 1\r\n}\r\n", "\ufeff{\r\n  \"b\": 1\r\n}\r\n"},
		{"null", inList, `{"a": {"b": 1, "off": null}}`, `{"a": {"b": 1}}`},
		{"the opposite value", inMap, `{"a": {"x": {"url": "u", "enabled": true}}}`, `{"a": {"x": {"url": "u"}}}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			set, err := c.flag.Set([]byte(c.file))
			if err != nil || c.flag.IsSet([]byte(c.file)) || !c.flag.IsSet(set) {
				t.Fatalf("Set gave %q, %v", set, err)
			}
			if cleared, err := c.flag.Clear(set); err != nil || string(cleared) != c.cleared {
				t.Errorf("Clear gave %q, %v; want %q", cleared, err, c.cleared)
			}
		})
	}
}

func TestFlagRefusesAValueOfTheWrongType(t *testing.T) {
	flag := Flag{Keys: []string{"a", "off"}, Value: tree.NewString("", "x")}
	for _, file := range []string{`{"a": {"off": "y"}}`, `{"a": {"off": {}}}`, `{"a": []}`, `{"a":`} {
		if set, err := flag.Set([]byte(file)); err == nil {
			t.Errorf("Set on %s gave %s", file, set)
		}
	}
}
