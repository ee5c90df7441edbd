package otlp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcpm/spec/remedy"
)

// Client sends to one collector.
type Client struct {
	Settings
	// Name and Version identify the sending program.
	Name, Version string
}

// TransientError is a failure that may not recur on another attempt.
type TransientError struct {
	Cause error
	// After is how long the collector asks the client to wait, or zero if it does not say.
	After time.Duration
}

func (e *TransientError) Error() string { return e.Cause.Error() }

// Export makes one attempt to send records. It returns how many of them the collector rejected as invalid. Rejected
// records must not be sent again.
func (c Client) Export(ctx context.Context, records []Record) (rejected int, err error) {
	config, err := c.TLS.config()
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	send := c.sendHTTP
	if c.Protocol == GRPC {
		send = c.sendGRPC
	}
	response, err := send(ctx, config, c.request(records))
	if errors.Is(err, errRecordsRejected) {
		return len(records), nil
	}
	if err != nil {
		return 0, remedy.With(fmt.Errorf("cannot send to %s: %w", c.Endpoint, err),
			"Check the collector, and the address, protocol and headers that mcpm was given; the records stay queued")
	}
	return min(len(records), max(0, int(response.GetPartialSuccess().GetRejectedLogRecords()))), nil
}

var errRecordsRejected = errors.New("the collector rejected these records as invalid")

func (c Client) userAgent() string { return c.Name + "/" + c.Version }
