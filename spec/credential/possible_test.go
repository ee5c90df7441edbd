package credential

import (
	"strings"
	"testing"
)

const (
	someHex  = "0a1b2c3d4e5f60718293a4b5c6d7e8f9"
	someUUID = "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"
	phrase   = "correct-horse-battery"
)

func redacted(name, value string) string {
	if found := Possible(name, value); found != "" && Likely(name, value, found) {
		return found
	}
	return ""
}

func TestCredentialsUnderAnyEnding(t *testing.T) {
	const words = "legal winner thank year wave sausage worth useful legal winner thank yellow"
	lines := map[string]string{
		"AUTH_HEADER=Basic Ym9iOnN1bnNoaW5l": "Ym9iOnN1bnNoaW5l", "VAULT_SECRET_ID=" + someUUID: someUUID,
		"COOKIES=sid=" + someHex + "; theme=dark": "sid=" + someHex + "; theme=dark",
		"DB_PASSWORD=/k9Xw2pLq":                   "/k9Xw2pLq", "API_TOKEN=/k9Xw2pLq": "/k9Xw2pLq",
		"DB_PASSWORD_PROD=Tr0ub4dor": "Tr0ub4dor",
		"MNEMONIC=" + words:          words, "SEED_PHRASE=" + words: words, "-u|bob:sunshine": "sunshine",
		"ETH_PK=0x" + someHex + someHex: "0x" + someHex + someHex,
		"CFG={'password': 'sunshine'}":  "sunshine", `CFG={"password":83920174}`: "83920174",
	}
	for _, name := range []string{
		"API_KEY_HEADER", "SESSION_ID", "PHPSESSID", "TELEGRAM_API_HASH", "SUPABASE_SERVICE_ROLE", "TOKEN_USER",
	} {
		lines[name+"="+someHex] = someHex
	}
	for _, name := range []string{"DB_PASSWORD_PROD", "PASSWORD_1", "REDIS_AUTH", "SMTP_PSW", "DB_PASSWORT"} {
		lines[name+"="+phrase] = phrase
	}
	for line, want := range lines {
		if got := findInCommandLine(redacted, line); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestDoubtfulValuesAreNotRedacted(t *testing.T) {
	for line, want := range map[string]string{
		"-u|root|-p|12345": "12345", "start|dapi" + someHex: "dapi" + someHex, "WEATHER_APPID=" + someHex: someHex,
		"NOTION_ROOT=" + someUUID: someUUID, "DB_PASSWORD_REPORTS=" + phrase: phrase, "KMS_KEY_ID=" + someUUID: someUUID,
		"RPC_HOST=https://example.com/v2/RqBRlEaZUZrwpPtuEFBNO": "RqBRlEaZUZrwpPtuEFBNO",
	} {
		stored, hidden := findInCommandLine(Possible, line), findInCommandLine(redacted, line)
		if stored != want || hidden != "" {
			t.Errorf("%s: %q is stored and %q redacted, want %q and nothing", line, stored, hidden, want)
		}
	}
}

func TestSettingsWithSensitiveWordsInTheirNames(t *testing.T) {
	for _, line := range []string{
		"SONAR_PROJECT_KEY=acme_web-frontend2", "CACHE_KEY=myapp-production-v2", "MAX_TOKEN=10000000",
		"JIRA_PROJECT_KEY=PLATFORM2",
		"NOTION_PAGE=" + someUUID, "--spreadsheet|" + someHex, "API_KEY_HEADER=X-Api-Key", "PASSWORD_MIN_LENGTH=12",
		"PASSWORD_POLICY=very-strict", "AUTH=service_account", "AUTH_MODE=passthrough", "SESSION_NAME=my-session-2024",
		"SESSION_TIMEOUT=86400000", "-u|node:staff", "-u|root|-p|13306", "SECRET_NAME=prod/db2", "API_TOKEN=~/tokens/api",
		"mcp/context7", "context7-mcp", "acme/tool#main", "-v|mydata2024:/data", "SESSION=development", "AUTH=passthrough",
		"ALLOWED=list_s3buckets,get_ec2instances", "DATABASE_URL=postgresql://localhost/myapp_development2",
		"--from|git+https://example.com/acme/tool@3f786850e387550fdab836ed7e6dc881de23001b",
		"PLAN=Basic monthly2", "SSH_KEY=keys/deploy-0a1b2c3d.pem",
	} {
		if got := findInCommandLine(Possible, line); got != "" {
			t.Errorf("%s: %q is taken for a credential", line, got)
		}
	}
}

func TestInVariable(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"GITHUB_TOKEN=short", "GITHUB_TOKEN=", "PGPASSWORD=1234", "DB_PASSWORD=/k9Xw2pLq", "AWS_ACCESS_KEY_ID=" + someHex,
			"DATABASE_URL=postgres://me:pw@db/x", "STRIPE_KEY=" + phrase,
		},
		false: {
			"GOOGLE_APPLICATION_CREDENTIALS=/tmp/k.json", "GOOGLE_APPLICATION_CREDENTIALS=k.json",
			"GMAIL_CREDENTIALS=~/c.json",
			`GOOGLE_APPLICATION_CREDENTIALS=C:\keys\k`, "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE=/tmp/c", "GIT_SSL_KEY=/k",
			"HF_HUB_DISABLE_IMPLICIT_TOKEN=1", "MAX_TOKEN=10000000", "JIRA_PROJECT_KEY=PLATFORM2", "AWS_AUTH=iam",
			"HTTPS_PROXY=http://me:pw@proxy:3128", "DATABASE_URL=postgres://db/x", "TERM_SESSION_ID=" + someUUID,
		},
	} {
		for _, line := range lines {
			if name, value, _ := strings.Cut(line, "="); InVariable(name, value) != want {
				t.Errorf("InVariable(%s) = %t, want %t", line, !want, want)
			}
		}
	}
}
