//go:build real && linux

package real

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/otlpreceiver"
	"mcpm/testscripts/scratch"
)

// fleetMachine returns a machine that exports to the endpoint. If the endpoint is empty, the machine exports
// nothing.
func fleetMachine(b *testing.B, endpoint string) *scratch.Machine {
	m := onlineMachine(b)
	m.Write("project/stack.hcl", fleetStack)
	if endpoint != "" {
		m.Env = append(m.Env, "MCPM_FLEET=on", "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint)
	}
	m.Mcpm("apply", "--auto-approve")
	m.Env = withoutExtraCAs(m.Env)
	return m
}

// timeToRefuse times a relay from start to exit, with one call that a rule blocks. The server is cat, so nearly all
// of the time is mcpm's.
func timeToRefuse(b *testing.B, m *scratch.Machine) func() time.Duration {
	return func() time.Duration {
		command := m.Command("mcpm", "run", "demo/idle")
		command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"move_file"}}` +
			"\n")
		begun := time.Now()
		if output, _ := m.Run(command); !strings.Contains(output, "tool-filtered") {
			b.Fatal(output)
		}
		return time.Since(begun)
	}
}

// The baseline is a machine that has not opted in.
func BenchmarkStalledCollector(b *testing.B) {
	collector := otlpreceiver.Start()
	defer collector.Close()
	defer collector.Answer(http.StatusGone)
	collector.Answer(otlpreceiver.Stall)
	on, off := fleetMachine(b, collector.URL), fleetMachine(b, "")
	b.Run("status", func(b *testing.B) {
		sideBySide(b, "off", timeToExit(b, on, "mcpm", "status"), timeToExit(b, off, "mcpm", "status"))
	})
	b.Run("relay", func(b *testing.B) { sideBySide(b, "off", timeToRefuse(b, on), timeToRefuse(b, off)) })
}

// Each reported size is the size of a request that holds one record.
func BenchmarkRecordSizes(b *testing.B) {
	bodies := make(chan []byte, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		bodies <- body
	}))
	defer collector.Close()
	measure := func(name string) {
		var packed bytes.Buffer
		body, writer := <-bodies, gzip.NewWriter(&packed)
		if _, err := writer.Write(body); err != nil || writer.Close() != nil {
			b.Fatal("cannot compress")
		}
		b.ReportMetric(float64(len(body)), name+"-B")
		b.ReportMetric(float64(packed.Len()), name+"-gzip-B")
	}
	m := fleetMachine(b, collector.URL)
	measure("apply")
	m.Mcpm("status")
	measure("drift")
	timeToRefuse(b, m)()
	measure("guard")
	b.ReportMetric(0, "ns/op")
}
