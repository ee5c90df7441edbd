package clients

import "testing"

func TestGeminiWithholdsWhatItsSourceLists(t *testing.T) {
	for name, want := range map[string]bool{
		"GITHUB_TOKEN": true, "db_passwd": true, "AWS_CREDS": true, "PRIVATE_NOTES": true, "TLS_CERT": true,
		"DATABASE_URL": true, "client_id": true, "MY_DATABASE_URL": false, "GEMINI_CLI_TOKEN": false, "REGION": false,
	} {
		if got := geminiCLI.WithholdsEnv(name); got != want {
			t.Errorf("WithholdsEnv(%s) = %t", name, got)
		}
	}
}
