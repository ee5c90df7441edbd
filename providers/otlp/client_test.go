package otlp

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestExportHandlesEachResponse(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, want string
	}{
		{200, `{"partialSuccess":{"rejectedLogRecords":"1"}}`, "1 <nil>"},
		{200, `<html>Sign in`, "is not from an OTLP collector"},
		{307, "", "answered 307"},
		{400, "", "2 <nil>"},
		{500, "", "answered 500"},
		{429, "", "again in 7s"},
		{502, "", "again in 0s"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		}))
		client := Client{Settings: Settings{Protocol: HTTPJSON, Endpoint: server.URL, Timeout: time.Minute}}
		rejected, err := client.Export(t.Context(), []Record{
			{Event: "a"}, {Texts: map[string]string{"a": "not UTF-8: \xff"}},
		})
		got := fmt.Sprint(rejected, err)
		if transient, ok := errors.AsType[*TransientError](err); ok {
			got = fmt.Sprint("again in ", transient.After)
		}
		server.Close()
		if !strings.Contains(got, test.want) {
			t.Errorf("Export with status %d = %s, want %q", test.status, got, test.want)
		}
	}
}
