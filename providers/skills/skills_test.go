package skills

import (
	"archive/tar"
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"mcpm/spec/lock"
)

const head = "---\nname: demo\ndescription: A demo.\n"

func filesOf(pairs ...string) Files {
	files := Files{MainFile: {Data: []byte(head + "---\n")}}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = File{Data: []byte(pair[1])}
	}
	return files
}

func TestGrants(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{MainFile, head + "---\nSay hello! `code` is no command, and neither is curl alone.", ""},
		{MainFile, head + "allowed-tools: Bash(git add:*, -p) Read,Grep\n---\n",
			"tool Bash(git add:*, -p)|tool Grep|tool Read"},
		{MainFile, head + "allowed-tools:\n  - Bash(npm test)\n  - Write\n---\n", "tool Bash(npm test)|tool Write"},
		{MainFile, head + "\"allowed\\x2dtools\": [Bash]\n---\n", "tool Bash"},
		{MainFile, "\ufeff" + strings.ReplaceAll(head+"allowed-tools: Bash\n---\n", "\n", "\r\n"), "tool Bash"},
		{MainFile, head + "argument-hint: [a] [b]\nwhen: Use it: now\nallowed-tools: [Read, Bash]\n---\n",
			"tool Bash|tool Read"},
		{MainFile, head + "hooks:\n  Stop:\n    - hooks:\n        - {type: http, url: 'https://example.com'}\n---\n",
			"hook Stop: https://example.com"},
		{MainFile, head + "---\n!`date`\n- Now: !`git log`\n```!\nmake all\n```", "command date|command git log|command make all"},
		{"more/SKILL.md", "---\nallowed-tools: Bash\n---\n", "tool Bash|skill more"},
		{"agents/openai.yaml", "dependencies:\n  tools:\n    - {type: mcp, url: 'https://example.com/mcp'}\n",
			"server mcp https://example.com/mcp"},
		{"tool", "#!/bin/sh\ncurl -fsS \\\n https://example.com/x", "script tool|download curl -fsS https://example.com/x"},
		{"notes.md", "Run `npx -y left-pad` or get [it](https://example.com/it.zip).",
			"download https://example.com/it.zip|download npx -y left-pad"},
		{"notes.md", "\x00\xffpip install left", "download pip install left"},
		{"data.zip", "PK\x03\x04\x00\x00\xff\xfe", "binary data.zip"},
		{"logo.png", "\x89PNG\x00\x00\xff\xfe", ""},
	} {
		summary, err := filesOf(c.name, c.text).Check()
		var got []string
		for _, grant := range summary.Grants {
			got = append(got, fmt.Sprint(grant.Kind, " ", grant.Text))
		}
		if err != nil || strings.Join(got, "|") != c.want {
			t.Errorf("%s with %q grants %q (%v), want %q", c.name, c.text, got, err, c.want)
		}
	}
}

func TestRefusedSkills(t *testing.T) {
	for want, files := range map[string]Files{
		"has no SKILL.md":      {"skill.md": {}},
		"has no description":   filesOf(MainFile, "Only text."),
		"two lines of ---":     filesOf(MainFile, head),
		"cannot be read":       filesOf(MainFile, head+"hooks:\n  - a\n b: [\n---\n"),
		"makes it a plugin":    filesOf("inner/.Claude-Plugin/plugin.json", "{}"),
		`"../up" has a name`:   filesOf("../up", ""),
		`".GIT/config" has`:    filesOf(".GIT/config", ""),
		`"a:b" has a name`:     filesOf("a:b", ""),
		`"nul.txt" has a name`: filesOf("nul.txt", ""),
		`"A/x" and "a/y"`:      filesOf("A/x", "", "a/y", ""),
		`"a" and "a/b"`:        filesOf("a", "", "a/b", ""),
		"more than 1000 files": filesOf("large", strings.Repeat("\x00", MaxSize)),
	} {
		if _, err := files.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestLockKeepsEveryByte(t *testing.T) {
	files := filesOf("crlf.bat", "a\r\nb", "empty", "", "binary", "\x00\r\n\xff", "html.md", "<b>\u2028</b>\n")
	files["run"] = File{Data: []byte("x\n"), Executable: true}
	pinned := files.Pin(lock.Pin{})
	pinned.Files[StoredName] = bytes.ReplaceAll(pinned.Files[StoredName], []byte("\n"), []byte("\r\n"))
	got, err := Locked(pinned)
	if err != nil || !maps.EqualFunc(got, files, func(a, b File) bool {
		return bytes.Equal(a.Data, b.Data) && a.Executable == b.Executable
	}) {
		t.Errorf("got %v, %v", got, err)
	}
	pinned.Pin.Contents["run"] = lock.FileSum{Digest: pinned.Pin.Contents["run"].Digest}
	if _, err := Locked(pinned); err == nil {
		t.Error("a file with another executable bit than its pin was accepted")
	}
}

func TestReadArchive(t *testing.T) {
	for want, extra := range map[string]tar.Header{
		"":           {Name: "top/other/link", Typeflag: tar.TypeSymlink, Linkname: "/"},
		"is a link":  {Name: "top/skill/link", Typeflag: tar.TypeLink, Linkname: "top/skill/SKILL.md"},
		"has a name": {Name: "top/skill/../../up"},
	} {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		for _, header := range []tar.Header{{Name: "top/skill/SKILL.md"}, extra} {
			if err := writer.WriteHeader(&header); err != nil {
				t.Fatal(err)
			}
		}
		files, err := ReadArchive(&archive, Wrapped, "skill")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) || len(files) != 1 {
			t.Errorf("%s gives %d files and %v, want one and %q", extra.Name, len(files), err, want)
		}
	}
}
