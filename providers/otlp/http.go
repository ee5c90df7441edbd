package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/hashicorp/go-retryablehttp"
	collector "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const maxResponse = 64 << 10

// sendHTTP sends a request over HTTP. It follows no redirect, which would send the headers to another host.
func (c Client) sendHTTP(
	ctx context.Context, config *tls.Config, message *collector.ExportLogsServiceRequest,
) (*collector.ExportLogsServiceResponse, error) {
	contentType, marshal, unmarshal := "application/x-protobuf", proto.Marshal, proto.Unmarshal
	if c.Protocol == HTTPJSON {
		contentType = "application/json"
		marshal = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal
		unmarshal = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal
	}
	body, err := marshal(message)
	if err != nil {
		return nil, err
	}
	request, err := c.newRequest(ctx, contentType, body)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, transportError(ctx, err)
	}
	defer response.Body.Close()
	if err := statusError(response); err != nil {
		return nil, err
	}
	result := &collector.ExportLogsServiceResponse{}
	if body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse)); err == nil && len(body) > 0 &&
		unmarshal(body, result) != nil {
		// An answer that does not parse is not a success, because it may come from a captive portal.
		return nil, errors.New("the response is not from an OTLP collector")
	}
	return result, nil
}

func (c Client) newRequest(ctx context.Context, contentType string, body []byte) (*http.Request, error) {
	header := http.Header{"User-Agent": {c.userAgent()}}
	for name, value := range c.Headers {
		header.Set(name, value)
	}
	header.Set("Content-Type", contentType)
	if c.Gzip {
		var compressed bytes.Buffer
		writer := gzip.NewWriter(&compressed)
		if _, err := writer.Write(body); errors.Join(err, writer.Close()) != nil {
			return nil, errors.New("cannot compress the records")
		}
		body = compressed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Endpoint, bytes.NewReader(body))
	if err == nil {
		request.Header = header
	}
	return request, err
}

// transportError converts err to an error that cannot quote the server's response, because the response may echo a
// secret header.
func transportError(ctx context.Context, err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return untrusted
	}
	if ctx.Err() != nil {
		return &TransientError{Cause: errors.New("it did not answer in time")}
	}
	if opErr, ok := errors.AsType[*net.OpError](err); ok {
		return &TransientError{Cause: opErr}
	}
	return &TransientError{Cause: errors.New("it gave no HTTP answer")}
}

// statusError returns nil for a successful response. Otherwise its error says whether the records were rejected, or
// whether a retry may help.
func statusError(response *http.Response) error {
	err := fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusOK, http.StatusAccepted, http.StatusNoContent:
		return nil
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return errRecordsRejected
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		// With zero waits, DefaultBackoff returns only what the Retry-After header asks for.
		return &TransientError{Cause: err, After: retryablehttp.DefaultBackoff(0, 0, 0, response)}
	}
	return err
}
