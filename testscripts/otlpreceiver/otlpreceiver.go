// Package otlpreceiver accepts OTLP log records on loopback, and can imitate a collector that fails.
package otlpreceiver

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	"google.golang.org/protobuf/proto"
)

// Stall is a special status for [Receiver.Answer]. Requests wait until the status changes, and then get a 503.
const Stall = 0

// Receiver is an OTLP endpoint that uses the protocol http/protobuf.
type Receiver struct {
	*httptest.Server

	mutex  sync.Mutex
	status int
	// changed is closed when the status changes, and refused counts the requests refused since then.
	changed chan struct{}
	refused int
	lines   []string
}

// Start returns a receiver that accepts every request.
func Start() *Receiver {
	r := &Receiver{status: http.StatusOK, changed: make(chan struct{})}
	r.Server = httptest.NewServer(http.HandlerFunc(r.serve))
	return r
}

// Answer sets the HTTP status with which the receiver answers from now on.
func (r *Receiver) Answer(status int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	close(r.changed)
	r.status, r.changed, r.refused = status, make(chan struct{}), 0
}

// Take waits for at least count records, and returns one line for each new record. If the receiver is refusing
// requests, Take also waits until it has refused one.
func (r *Receiver) Take(count int) (lines []string, err error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		r.mutex.Lock()
		lines, r.lines = append(lines, r.lines...), nil
		done := len(lines) >= count && (r.status == http.StatusOK || r.refused > 0)
		r.mutex.Unlock()
		if done {
			return lines, nil
		}
	}
	return nil, fmt.Errorf("waited for %d records or a refusal, and got %q", count, lines)
}

func (r *Receiver) serve(w http.ResponseWriter, request *http.Request) {
	var message collector.ExportLogsServiceRequest
	body, _ := io.ReadAll(request.Body)
	if err := proto.Unmarshal(body, &message); err != nil || request.URL.Path != "/v1/logs" {
		http.NotFound(w, request)
		return
	}
	r.mutex.Lock()
	status, changed := r.status, r.changed
	if status == http.StatusOK {
		r.lines = append(r.lines, describe(&message, request.Header.Get("Authorization"))...)
	} else {
		r.refused++
	}
	r.mutex.Unlock()
	if status == Stall {
		<-changed
		status = http.StatusServiceUnavailable
	}
	w.WriteHeader(status)
	if status != http.StatusOK {
		// A refusal echoes the request's headers, so that tests can check that mcpm does not print them.
		fmt.Fprint(w, request.Header)
	}
}

// describe returns a line for each record: its name and attributes, the sender's attributes, and the Authorization
// header, separated by bars.
func describe(message *collector.ExportLogsServiceRequest, authorization string) (lines []string) {
	for _, resourceLogs := range message.GetResourceLogs() {
		for _, scope := range resourceLogs.GetScopeLogs() {
			for _, record := range scope.GetLogRecords() {
				lines = append(lines, fmt.Sprintf("%s%s |%s | %s", record.GetEventName(),
					formatAttributes(record.GetAttributes()),
					formatAttributes(resourceLogs.GetResource().GetAttributes()), authorization))
			}
		}
	}
	return lines
}

func formatAttributes(attributes []*common.KeyValue) (text string) {
	for _, attribute := range attributes {
		text += " " + attribute.GetKey() + "=" + formatValue(attribute.GetValue())
	}
	return text
}

func formatValue(value *common.AnyValue) string {
	switch value.GetValue().(type) {
	case *common.AnyValue_BoolValue:
		return fmt.Sprint(value.GetBoolValue())
	case *common.AnyValue_ArrayValue:
		var items []string
		for _, item := range value.GetArrayValue().GetValues() {
			items = append(items, formatValue(item))
		}
		return "(" + strings.Join(items, ",") + ")"
	}
	return value.GetStringValue()
}
