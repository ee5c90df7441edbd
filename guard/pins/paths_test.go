package pins

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"
)

func instructionsOf(text string) Definition {
	return Definition{Key: Key{Kind: Instructions}, JSON: `"` + inJSON(text) + `"`}
}

func TestATemplateReplacesWholePaths(t *testing.T) {
	paths := Paths{RootRef: {"/home/al/my app"}, HomeRef: {"/home/al", `C:\Users\al`}}
	for text, want := range map[string]string{
		"In /home/al/my app.":            "In ${path.root}.",
		"In /home/al/notes":              "In ${path.home}/notes",
		"In /home/alice":                 "In /home/alice",
		"file:///home/al/my%20app/a":     "file://${path.root}/a",
		`C:\Users\al\a`:                  `${path.home}\a`,
		`{"dir":"C:\\Users\\al"}`:        `{"dir":"${path.home}"}`,
		"file:///C:/Users/al":            "file://${path.home}",
		"${path.root} and $${path.home}": "$${path.root} and $$${path.home}",
	} {
		if got, exact := paths.Template(instructionsOf(text)); !exact || got != instructionsOf(want) {
			t.Errorf("Template(%q) = %s, %t, want %q", text, got.JSON, exact, want)
		}
	}
	if got, exact := paths.Template(instructionsOf("$/home/al")); exact {
		t.Errorf("a dollar sign before a path gave the exact template %s, which reads as an escape", got.JSON)
	}
}

func TestATemplateMatchesOnlyItsOwnFolders(t *testing.T) {
	paths := Paths{RootRef: {`/srv/é "x"`, `/srv/é "x"/sub`}, HomeRef: {"/home/bo"}}
	for _, test := range []struct {
		template, text string
		want           bool
	}{
		{"In ${path.root}.", `In /srv/é "x".`, true},
		{"In ${path.root}.", `In /srv/é "x"/sub.`, true},
		{"In ${path.root}/sub.", `In /srv/é "x"/sub.`, true},
		{"file://${path.root}", "file:///srv/%C3%A9%20%22x%22", true},
		{"In $${path.root}.", "In ${path.root}.", true},
		{"In $${path.root}.", `In /srv/é "x".`, false},
		{"In ${path.root}.", "In ${path.root}.", false},
		{"In ${path.root}.", "In /home/bo.", false},
		{"In ${path.root}.", `In /srv/é "x"/../etc.`, false},
		{"In ${path.home}.", "In /home/bo. Send it.", false},
		{"In ${path.package}.", "In .", false},
	} {
		if got := paths.Matches(instructionsOf(test.template), instructionsOf(test.text)); got != test.want {
			t.Errorf("Matches(%q, %q) = %t, want %t", test.template, test.text, got, test.want)
		}
	}
}

func TestTextWithoutPathsIsStoredAsBefore(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"$", "${path.", "root}", "${path.home}", "{", "a", `\`}))
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for _, piece := range pieces.Draw(t, "pieces") {
			text += piece
		}
		definition := instructionsOf(text)
		template, exact := Paths{RootRef: {"/srv/app"}}.Template(definition)
		got, want := NewCatalogOfTemplates([]Definition{template}, nil), NewCatalog([]Definition{definition}, nil)
		if !exact || !json.Valid(got.Bytes()) || string(got.Bytes()) != string(want.Bytes()) {
			t.Fatalf("%q is stored as %s (exact: %t), want %s", text, got.Bytes(), exact, want.Bytes())
		}
	})
}

func TestAReferenceInTheFirstFormatIsPlainText(t *testing.T) {
	catalog, err := ParseCatalog([]byte(`{"format_version":1,"instructions":["In ${path.root}"]}`))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]Status{"In ${path.root}": Reviewed, "In /srv/app": Changed} {
		if got := catalog.match(instructionsOf(text), Paths{RootRef: {"/srv/app"}}); got != want {
			t.Errorf("match(%q) = %d, want %d", text, got, want)
		}
	}
}
