package clients

import (
	"fmt"
	"strings"
	"testing"
)

var oneClientPerSyntax = []string{"claude-code", "codex", "goose"}

func BenchmarkParse50Entries(b *testing.B) {
	for _, id := range oneClientPerSyntax {
		b.Run(id, func(b *testing.B) {
			f := formatOf(b, id)
			text := mustEdit(b, f, "", EditOptions{}, manyEntries(50)...)
			for b.Loop() {
				mustParse(b, f, text).Entries()
			}
		})
	}
}

func BenchmarkUpdateEveryEntry(b *testing.B) {
	for _, id := range oneClientPerSyntax {
		for _, count := range []int{50, 500} {
			b.Run(fmt.Sprint(id, "/", count), func(b *testing.B) {
				f, edits := formatOf(b, id), manyEntries(count)
				text := mustEdit(b, f, "", EditOptions{}, edits...)
				for i := range edits {
					edits[i].Entry = &withEnv
				}
				for b.Loop() {
					mustEdit(b, f, text, EditOptions{}, edits...)
				}
			})
		}
	}
}

func Benchmark5MBFile(b *testing.B) {
	const project = `
    "/home/dev/project": {
      "history": [{"display": "explain the \"plan\" command\n", "pastedContents": {}}],
      "lastCost": 0.125,
      "hasTrustDialogAccepted": true
    },`
	text := "{\n  \"mcpServers\": {},\n  \"projects\": {" + strings.Repeat(project, 5<<20/len(project)) +
		"\n    \"\": {}\n  }\n}"
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			mustParse(b, &mcpJSON, text)
		}
	})
	b.Run("parse and edit", func(b *testing.B) {
		for b.Loop() {
			mustEdit(b, &mcpJSON, text, EditOptions{}, manyEntries(50)...)
		}
	})
}
