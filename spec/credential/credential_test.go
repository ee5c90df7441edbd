package credential

import (
	"slices"
	"strings"
	"testing"
)

func TestIn(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1", 18)
	for _, c := range []struct{ name, value, want string }{
		{"ANYTHING", token, token},
		{"HEADER", "Bearer " + token, token},
		{"DB_PASSWORD", "correct horse", "correct horse"},
		{"X-Api-Key", "0123456789", "0123456789"},
		{"Authorization", "Basic dXNlcjpwYXNz", "dXNlcjpwYXNz"},
		{"DATABASE_URL", "postgres://app:p@ss@db/app", "p@ss"},
		{"", "https://example.com/mcp?team=web&api_key=0123456789", "0123456789"},

		{"TOKEN", "${secret.token}", ""},
		{"Authorization", "Bearer ${secret.token}", ""},
		{"DATABASE_URL", "postgres://app:${secret.password}@db/app", ""},
		{"DATABASE_URL", "postgres://app@db:5432/app", ""},
		{"TOKEN_FILE", "tokens/github.txt", ""},
		{"MAX_TOKENS", "100000000", ""},
		{"USE_TOKEN", "true", ""},
		{"PRIVATE_KEY", "/etc/keys/app.pem", ""},
		{"MODEL", "sk-learn-random-forest-model", ""},
	} {
		if got := In(c.name, c.value); got != c.want {
			t.Errorf("In(%q, %q) = %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestHideArguments(t *testing.T) {
	got := HideArguments([]string{
		"--token", "0123456789", "--password=0123456789", "--header", "Authorization: Bearer 0123456789", "--token",
		"--read-only-mode", "notes-folder",
	})
	want := []string{"--token", Hidden, Hidden, "--header", Hidden, "--token", "--read-only-mode", "notes-folder"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
