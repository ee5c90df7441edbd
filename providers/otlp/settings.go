// Package otlp sends log records to an OpenTelemetry collector over gRPC or HTTP, as configured by the standard
// OTEL_ variables.
//
// It makes one attempt and reports whether a retry may help. Queueing is left to the caller. Errors never contain a
// header's value or any text from the collector.
package otlp

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"mcpm/spec/remedy"
)

// Protocol is a transport of OTLP.
type Protocol string

// These are the protocols.
const (
	HTTPProtobuf Protocol = "http/protobuf"
	HTTPJSON     Protocol = "http/json"
	GRPC         Protocol = "grpc"
)

const (
	generalPrefix  = "OTEL_EXPORTER_OTLP_"
	logsPrefix     = "OTEL_EXPORTER_OTLP_LOGS_"
	defaultTimeout = 10 * time.Second
)

// Settings says how to reach a collector. Headers may hold secrets.
type Settings struct {
	Protocol Protocol `json:"protocol"`
	// Endpoint is a full URL. For gRPC, only its scheme and host are used.
	Endpoint string            `json:"endpoint"`
	Headers  map[string]string `json:"-"`
	Gzip     bool              `json:"gzip,omitempty"`
	Timeout  time.Duration     `json:"timeout"`
	TLS      TLSFiles          `json:"tls,omitzero"`
	// Resource describes the sender.
	Resource map[string]string `json:"resource,omitempty"`
}

// Disabled reports whether the variables switch the export of logs off.
func Disabled(getenv func(string) string) bool {
	return strings.EqualFold(strings.TrimSpace(getenv("OTEL_SDK_DISABLED")), "true") ||
		strings.EqualFold(strings.TrimSpace(getenv("OTEL_LOGS_EXPORTER")), "none")
}

// Read returns the settings in the environment. As the specification requires, it ignores an invalid choice or
// number with a warning.
func Read(getenv func(string) string, warn func(string)) (settings Settings, err error) {
	r := envReader{getenv, warn}
	settings.Protocol = Protocol(r.choice("PROTOCOL", string(HTTPProtobuf), string(HTTPJSON), string(GRPC)))
	settings.Gzip = r.choice("COMPRESSION", "none", "gzip") == "gzip"
	settings.Timeout, settings.Resource = r.timeout(), r.resource()
	settings.Endpoint, err = r.endpoint(settings.Protocol)
	if err != nil {
		return Settings{}, err
	}
	settings.Headers, err = r.headers()
	if err != nil {
		return Settings{}, err
	}
	settings.TLS, err = r.tlsFiles()
	return settings, err
}

type envReader struct {
	getenv func(string) string
	warn   func(string)
}

// option returns the name and value of the logs-specific variable with the given suffix if that is set, and
// otherwise of the general variable.
func (r envReader) option(suffix string) (name, value string) {
	for _, name = range []string{logsPrefix + suffix, generalPrefix + suffix} {
		value = strings.TrimSpace(r.getenv(name))
		if value != "" {
			break
		}
	}
	return name, value
}

// choice returns the option's value if it is one of choices. Otherwise it returns the first choice, which is the
// default.
func (r envReader) choice(suffix string, choices ...string) string {
	name, value := r.option(suffix)
	value = strings.ToLower(cmp.Or(value, choices[0]))
	if slices.Contains(choices, value) {
		return value
	}
	r.warn(fmt.Sprintf("%s is none of %s, and is taken as %s", name, strings.Join(choices, ", "), choices[0]))
	return choices[0]
}

// timeout reads the timeout in milliseconds. As the specification requires, zero means no limit.
func (r envReader) timeout() time.Duration {
	name, value := r.option("TIMEOUT")
	if value == "" {
		return defaultTimeout
	}
	milliseconds, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		r.warn(fmt.Sprintf("%s is not a number of milliseconds, and is taken as %d", name, defaultTimeout.Milliseconds()))
		return defaultTimeout
	}
	return time.Duration(cmp.Or(milliseconds, math.MaxInt32)) * time.Millisecond
}

// endpoint returns the URL to send logs to. A gRPC address may lack its scheme. For HTTP, the general variable holds a
// base URL, and the logs-specific variable holds the full URL.
func (r envReader) endpoint(protocol Protocol) (string, error) {
	name, value := r.option("ENDPOINT")
	switch {
	case protocol != GRPC:
		value = cmp.Or(value, "http://localhost:4318")
	case value == "":
		value = "http://localhost:4317"
	case strings.Contains(value, "://"):
	case r.choice("INSECURE", "false", "true") == "true":
		value = "http://" + value
	default:
		value = "https://" + value
	}
	address, err := url.Parse(value)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return "", remedy.With(fmt.Errorf("%s is not an http or https URL", name),
			"Set it to one such as https://otel.example.com:4318")
	case address.User != nil || address.RawQuery != "":
		return "", remedy.With(fmt.Errorf("%s has a password or a query, which would be stored in the clear", name),
			"Put credentials in %sHEADERS", generalPrefix)
	case protocol != GRPC && !strings.HasPrefix(name, logsPrefix):
		address = address.JoinPath("v1/logs")
	}
	return address.String(), nil
}

func (r envReader) headers() (map[string]string, error) {
	name, value := r.option("HEADERS")
	headers, valid := parsePairs(value)
	for key, value := range headers {
		valid = valid && httpguts.ValidHeaderFieldName(key) && httpguts.ValidHeaderFieldValue(value)
	}
	if !valid {
		return nil, remedy.With(fmt.Errorf("%s is not a list of headers", name),
			"Write NAME=VALUE,NAME=VALUE, with %%2C for a comma and %%25 for a percent sign")
	}
	return headers, nil
}

func (r envReader) resource() map[string]string {
	resource, valid := parsePairs(r.getenv("OTEL_RESOURCE_ATTRIBUTES"))
	if !valid {
		r.warn("OTEL_RESOURCE_ATTRIBUTES is not a list of NAME=VALUE, and is left out")
		clear(resource)
	}
	if name := strings.TrimSpace(r.getenv("OTEL_SERVICE_NAME")); name != "" {
		resource["service.name"] = name
	}
	return resource
}

// parsePairs reads a list of NAME=VALUE with percent escapes.
func parsePairs(list string) (pairs map[string]string, valid bool) {
	pairs = map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, escaped, paired := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		key = strings.TrimSpace(key)
		if !paired || key == "" || err != nil {
			return pairs, false
		}
		pairs[key] = value
	}
	return pairs, true
}
