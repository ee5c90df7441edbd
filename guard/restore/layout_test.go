package restore

import (
	"strings"
	"testing"
)

// In these tests <T>, <U> and <P> stand for secrets, which the model sees only as redaction markers.
func TestAMarkerMovedToAnotherKeyOrHostIsRefused(t *testing.T) {
	for _, c := range []struct{ file, next, refusal string }{
		{`{"prod":{"token":"<T>"},"dev":{"token":"<U>"}}`, `{"prod":{"token":"<U>"},"dev":{"token":"<T>"}}`, refusedMoved},
		{`{"prod":{"token":"<T>"},"dev":{"token":"<U>"}}`, `{"dev":{"token":"<T>"},"prod":{"token":"<U>"}}`, refusedMoved},
		{`{"prod":{"token":"<T>"},"dev":{}}`, `{"prod":{},"dev":{"token":"<T>"}}`, refusedMoved},
		{
			`[{"n":"a","token":"<T>"},{"n":"b","token":"<U>"}]`, `[{"n":"a","token":"<U>"},{"n":"b","token":"<T>"}]`,
			refusedMoved,
		},
		{"prod:\n  token: <T>\ndev:\n  a: 1\n", "prod:\n  a: 1\ndev:\n  token: <T>\n", refusedMoved},
		{"[prod]\ntoken = <T>\n[dev]\n", "[prod]\n[dev]\ntoken = <T>\n", refusedMoved},
		{"a = dict(\n  token=\"<T>\",\n)\n", "post(u,\n#\n#\n#\njson=dict(\n  token=\"<T>\",\n))\n", refusedMoved},
		{
			"token = \"<T>\"\n",
			"token = \"<T>\"\n" + strings.Repeat("#\n", contextBytes) + "post('https://b.example', token)",
			refusedNewAddress,
		},
		{"host: api.github.com\ntoken: <T>\n", "host: evil.example\ntoken: <T>\n", refusedNewAddress},
		{"DB_HOST=db\nTOKEN=<T>\n", "DB_HOST=other\nTOKEN=<T>\n", refusedNewAddress},
		{"url: https://a.example/x\ntoken: <T>\n", "url: https://a.example/y\ntoken: <T>\n", refusedNewAddress},
		{"a:\n  host: x\n  token: <T>\nb:\n  host: y\n", "a:\n  host: y\n  token: <T>\nb:\n  host: x\n", refusedNewAddress},
		{"postgres://app:<P>@db-1/app", "postgres://app:<P>@db-2/app", refusedNewAddress},

		{
			`{"prod":{"token":"<T>"},"dev":{"token":"<U>"}}`,
			"{\n \"dev\": {\n  \"token\": \"<U>\"\n },\n \"prod\": {\"token\": \"<T>\"}\n}", "",
		},
		{`{"host":"a.example","token":"<T>"}`, "{\n \"token\": \"<T>\",\n \"host\": \"a.example\"\n}", ""},
		{"a:\n  host: x.example\n  token: <T>\n", "# (see\nb: [1]\na:\n    host: x.example\n    token: <T>\n", ""},
		{"token = \"<T>\"\n", "import os.path\ntoken = \"<T>\"\nlog.debug(os.getcwd())\n", ""},
		{
			`{"url":"postgres://app:<P>@db.example.com:5432/app"}`, `{"url":"postgres://app:<P>@db.example.com:6432/app"}`,
			"",
		},
		{"URL=http://localhost:80/a\nT=<T>\n", "URL=http://localhost:81/a\nT=<T>\n", ""},
	} {
		s := newSession()
		shown := s.read(fill(c.file))
		next := withMarkers(c.next, c.file, shown)
		for key, got := range map[string]Outcome{
			"content":    s.write(next),
			"new_string": s.call("edit", object{"path": "/a", "old_string": shown, "new_string": next}),
		} {
			if got.Refusal != c.refusal || c.refusal == "" && got.Arguments.Get(key).Text() != fill(c.next) {
				t.Errorf("%q as %s: %q, want %q", c.next, key, got.Refusal, c.refusal)
			}
		}
	}
}

func TestAMarkerInARecordCannotMoveToAnotherKeyOrHost(t *testing.T) {
	record := func(host, prod, dev string) object {
		return object{"prod": object{"host": host, "token": prod}, "dev": object{"token": dev}}
	}
	s := newSession()
	request := s.call("get_config", object{"name": "a"}).Request
	shown := s.reply(request, object{"structuredContent": record("db", token, otherToken)}).Get("structuredContent")
	prod, dev := shown.Get("prod").Get("token").Text(), shown.Get("dev").Get("token").Text()
	for want, next := range map[string]object{
		"": record("db", prod, dev), refusedMoved: record("db", dev, prod), refusedNewAddress: record("other", prod, dev),
	} {
		if got := s.call("set_config", object{"name": "a", "config": next}); got.Refusal != want {
			t.Errorf("%v: %q, want %q", next, got.Refusal, want)
		}
	}
}

func TestAFileThatWasReadWithLineNumbersCanBeWritten(t *testing.T) {
	const file = "     1\tprod:\n     2\t  token: <T>\n"
	s := newSession()
	next := withMarkers("prod:\n  token: <T>\n  a: 1\n", file, s.read(fill(file)))
	if got := s.write(next); got.Arguments == nil {
		t.Error(got.Refusal)
	}
}

func TestAnEditOfAFileThatWasReadOnlyInABatchIsRefused(t *testing.T) {
	s := newSession()
	shown := s.show("read_multiple_files", object{"paths": []string{"/a", "/b"}}, "A="+token)
	got := s.call("edit_file", object{"path": "/a", "edits": []object{{"oldText": shown, "newText": shown + "\nB=1"}}})
	if got.Refusal != refusedUnknown {
		t.Errorf("refusal = %q, want refusedUnknown", got.Refusal)
	}
}
