package otlp

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/url"

	collector "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// sendGRPC sends a request over a new gRPC connection. If the call fails, the error has only the status code, because
// the collector's message may echo a secret header.
func (c Client) sendGRPC(
	ctx context.Context, config *tls.Config, message *collector.ExportLogsServiceRequest,
) (*collector.ExportLogsServiceResponse, error) {
	address, err := url.Parse(c.Endpoint)
	if err != nil {
		return nil, err
	}
	security := credentials.NewTLS(config)
	if address.Scheme == "http" {
		security = insecure.NewCredentials()
	}
	connection, err := grpc.NewClient("dns:///"+address.Host, grpc.WithTransportCredentials(security),
		grpc.WithUserAgent(c.userAgent()), grpc.WithDisableServiceConfig())
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	var options []grpc.CallOption
	if c.Gzip {
		options = append(options, grpc.UseCompressor(gzip.Name))
	}
	ctx = metadata.NewOutgoingContext(ctx, metadata.New(c.Headers))
	response, err := collector.NewLogsServiceClient(connection).Export(ctx, message, options...)
	failure := fmt.Errorf("the call ended as %s", status.Code(err))
	switch status.Code(err) {
	case codes.OK:
		return response, nil
	case codes.InvalidArgument:
		return nil, errRecordsRejected
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss:
		return nil, &TransientError{Cause: failure}
	default:
		return nil, failure
	}
}
