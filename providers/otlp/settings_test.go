package otlp

import (
	"fmt"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	for variables, want := range map[string]string{
		"":                                 "http/protobuf http://localhost:4318/v1/logs map[] false 10s",
		"PROTOCOL=GRPC":                    "grpc http://localhost:4317 ",
		"ENDPOINT=https://c.test/base/":    "https://c.test/base/v1/logs ",
		"ENDPOINT=http://a;LOGS_ENDPOINT=": "http://a/v1/logs ",
		"ENDPOINT=http://a;LOGS_ENDPOINT=http://b":             "http://b ",
		"PROTOCOL=grpc;ENDPOINT=c.test:4317":                   "https://c.test:4317 ",
		"PROTOCOL=grpc;ENDPOINT=c.test:4317;INSECURE=True":     "http://c.test:4317 ",
		"PROTOCOL=grpc;ENDPOINT=https://c.test;INSECURE=true":  "https://c.test ",
		"HEADERS=a=1;LOGS_HEADERS= b = x%2Cy+z== ,c=Bearer d,": "map[b:x,y+z== c:Bearer d]",
		"COMPRESSION=gzip;TIMEOUT=1500":                        "true 1.5s",
		"TIMEOUT=0":                                            "596h",
		"TIMEOUT=-1":                                           "10s [OTEL_EXPORTER_OTLP_TIMEOUT is not a number",
		"PROTOCOL=udp":                                         "PROTOCOL is none of",
		"ENDPOINT=c.test:4318":                                 "is not an http or https URL",
		"ENDPOINT=https://me:sesame@c.test":                    "has a password or a query",
		"LOGS_ENDPOINT=https://c.test?key=sesame":              "has a password or a query",
		"HEADERS=sesame":                                       "is not a list of headers",
		"HEADERS=a=sesame%0D%0Ab:c":                            "is not a list of headers",
		"CERTIFICATE=settings.go":                              "cannot read a PEM certificate",
		"CLIENT_KEY=settings.go":                               "Set both",
	} {
		values := map[string]string{}
		for variable := range strings.SplitSeq(variables, ";") {
			name, value, _ := strings.Cut(variable, "=")
			values[generalPrefix+name] = value
		}
		var warnings []string
		s, err := Read(func(name string) string { return values[name] }, func(warning string) {
			warnings = append(warnings, warning)
		})
		got := fmt.Sprintln(s.Protocol, s.Endpoint, s.Headers, s.Gzip, s.Timeout, warnings, err)
		if !strings.Contains(got, want) || strings.Contains(got, "sesame") {
			t.Errorf("Read(%s) = %s, want %q and no secret", variables, got, want)
		}
	}
}
