package otlp

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func FuzzSettings(f *testing.F) {
	f.Add("grpc", "example.com:4317", "a=b%2Cc, d = e", "100")
	f.Add("http/json", "https://example.com/a%2Fb/", "", "")
	f.Fuzz(func(t *testing.T, protocol, endpoint, headers, timeout string) {
		env := map[string]string{
			"PROTOCOL": protocol, "ENDPOINT": endpoint, "HEADERS": headers, "TIMEOUT": timeout,
			"OTEL_RESOURCE_ATTRIBUTES": headers,
		}
		settings, err := Read(func(name string) string { return env[strings.TrimPrefix(name, generalPrefix)] },
			func(string) {})
		if err != nil {
			return
		}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, settings.Endpoint, nil)
		if err != nil || request.URL.User != nil || request.URL.RawQuery != "" || settings.Timeout <= 0 {
			t.Fatalf("Read accepted the unusable settings %+v: %v", settings, err)
		}
		if got, valid := parsePairs("a=" + url.PathEscape(headers)); !valid || got["a"] != headers {
			t.Fatalf("%q came back as %q", headers, got)
		}
	})
}
