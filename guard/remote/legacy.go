package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
)

// openLegacy opens the event stream of a legacy SSE session, and waits until the server names the endpoint for
// messages.
func (b *bridge) openLegacy(ctx context.Context, s *session) error {
	defer context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })()
	response, err := b.openStream(s.ctx, s, streamPosition{}, b.Timing.Connect)
	if err != nil {
		return err
	}
	gotEndpoint := make(chan struct{})
	b.background.Go(func() {
		defer response.Body.Close()
		s.end(readEvents(response.Body, &streamPosition{}, func(kind string, data []byte) (err error) {
			switch {
			case kind == "endpoint" && s.endpoint == nil:
				s.endpoint, err = endpointOf(response.Request.URL, string(data))
				if err == nil {
					close(gotEndpoint)
				}
			case kind == messageEvent && s.endpoint != nil:
				b.receive(s, data, nil)
			}
			return err
		}))
	})
	select {
	case <-gotEndpoint:
		return nil
	case <-s.ctx.Done():
		return remedy.With(
			fmt.Errorf("%s opened no legacy SSE session: %s", b.host(), b.excerpt(context.Cause(s.ctx).Error())),
			adviceCheckURL)
	}
}

// endpointOf resolves the endpoint that the server named. It refuses another origin, which would receive the
// credentials.
func endpointOf(stream *url.URL, text string) (*url.URL, error) {
	endpoint, err := stream.Parse(text)
	if err != nil || !web.SameOrigin(endpoint, stream) {
		return nil, errors.New("its message endpoint has a different origin from its URL")
	}
	return endpoint, nil
}
