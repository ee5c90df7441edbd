package otlp

import (
	"slices"
	"strings"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	logs "go.opentelemetry.io/proto/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"

	"mcpm/spec/sorted"
)

// Record is one log record. Its attributes are grouped by type, and empty texts are not sent.
type Record struct {
	Time time.Time `json:"time"`
	// Event is the record's name. It is also sent as the body, for backends that show nothing else.
	Event   string              `json:"event"`
	Warning bool                `json:"warning,omitempty"`
	Texts   map[string]string   `json:"texts,omitempty"`
	Lists   map[string][]string `json:"lists,omitempty"`
	Flags   map[string]bool     `json:"flags,omitempty"`
}

func (c Client) request(records []Record) *collector.ExportLogsServiceRequest {
	scope := &logs.ScopeLogs{Scope: &common.InstrumentationScope{Name: c.Name}}
	for _, record := range records {
		scope.LogRecords = append(scope.LogRecords, record.encode())
	}
	return &collector.ExportLogsServiceRequest{ResourceLogs: []*logs.ResourceLogs{{
		Resource:  &resource.Resource{Attributes: attributes(c.Resource, textValue)},
		ScopeLogs: []*logs.ScopeLogs{scope},
	}}}
}

func (r Record) encode() *logs.LogRecord {
	encoded := &logs.LogRecord{
		TimeUnixNano: uint64(r.Time.UnixNano()), ObservedTimeUnixNano: uint64(r.Time.UnixNano()),
		EventName: r.Event, Body: textValue(r.Event), SeverityNumber: logs.SeverityNumber_SEVERITY_NUMBER_INFO,
		Attributes: slices.Concat(attributes(r.Texts, textValue), attributes(r.Lists, listValue),
			attributes(r.Flags, boolValue)),
	}
	if r.Warning {
		encoded.SeverityNumber = logs.SeverityNumber_SEVERITY_NUMBER_WARN
	}
	return encoded
}

// attributes converts values to OTLP attributes, sorted by key. It omits a value for which encode returns nil.
func attributes[T any](values map[string]T, encode func(T) *common.AnyValue) (encoded []*common.KeyValue) {
	for _, key := range sorted.Keys(values) {
		if value := encode(values[key]); value != nil {
			encoded = append(encoded, &common.KeyValue{Key: validUTF8(key), Value: value})
		}
	}
	return encoded
}

// validUTF8 replaces invalid bytes, because a single invalid byte makes protobuf reject the whole request.
func validUTF8(value string) string { return strings.ToValidUTF8(value, "\uFFFD") }

func textValue(value string) *common.AnyValue {
	if value == "" {
		return nil
	}
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: validUTF8(value)}}
}

func boolValue(value bool) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_BoolValue{BoolValue: value}}
}

func listValue(values []string) *common.AnyValue {
	array := &common.ArrayValue{}
	for _, value := range values {
		array.Values = append(array.Values, textValue(value))
	}
	return &common.AnyValue{Value: &common.AnyValue_ArrayValue{ArrayValue: array}}
}
