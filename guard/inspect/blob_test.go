package inspect

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
)

func TestABlobLosesOnlyTheCredential(t *testing.T) {
	const secret = "fake-given-secret-7"
	for _, value := range []string{token, secret} {
		for _, before := range []string{"", "T=", "TOKEN=", `{"tok":"`, "the token ", "T=\""} {
			for _, after := range []string{"", "\n", "\nDEBUG=0\n", `","debug":false}`} {
				blob := base64.StdEncoding.EncodeToString([]byte(before + value + after))
				m := message(t, `{"jsonrpc":"2.0","id":1,"result":{"blob":"`+blob+`"}}`)
				var reply struct{ Result struct{ Blob []byte } }
				err := json.Unmarshal(New(Options{Secrets: []string{secret}}).Message(m, Server, "").Redacted, &reply)
				if got := string(reply.Result.Blob); err != nil || got != before+hidden+after {
					t.Errorf("blob between %q and %q = %q, %v; want only the credential replaced", before, after, got, err)
				}
			}
		}
	}
}

func TestTheLineAfterEncodedTextStays(t *testing.T) {
	key := "-----BEGIN " + "PRIVATE KEY-----\n" +
		strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7x3Tq9ZpL2mKd\n", 3) +
		"-----END " + "PRIVATE KEY-----"
	for _, value := range []string{key, key + "\n", token} {
		for _, before := range []string{"a ", "ab ", "abc "} {
			for _, after := range []string{"\nkind: Config\n", "\r\ndata:\n", "\n  n=1\n", "\ndebug = 0\n"} {
				text := "key-data: " + base64.RawStdEncoding.EncodeToString([]byte(before+value)) + after
				clean, _ := New(Options{}).Redact([]byte(text))
				// The line feed after a key takes up to two characters.
				_, rest, found := strings.Cut(string(clean), hidden)
				if !found || !strings.HasSuffix(rest, after) || len(rest) > len(after)+2 {
					t.Errorf("Redact(%q) = %q, want the following line to be kept", text, clean)
				}
			}
		}
	}
}
