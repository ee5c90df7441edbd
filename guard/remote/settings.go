package remote

import (
	"context"
	"maps"
	"sync"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// setting identifies a piece of session state that the client has set: its log level or a subscription.
type setting struct{ method, uri string }

// settingTable holds the parameters of the request that made each setting.
type settingTable struct {
	mu     sync.Mutex
	params map[setting]frame.Value
}

// record updates the table after a request has succeeded.
func (t *settingTable) record(request frame.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch request.Method {
	case mcp.SetLogLevel, mcp.Subscribe:
		if t.params == nil {
			t.params = map[setting]frame.Value{}
		}
		t.params[setting{request.Method, request.Params.Get("uri").Text()}] = request.Params
	case mcp.Unsubscribe:
		delete(t.params, setting{mcp.Subscribe, request.Params.Get("uri").Text()})
	}
}

// restoreSettings repeats the client's settings in a new session. A failure is only logged, because the session is
// still useful.
func (b *bridge) restoreSettings(ctx context.Context, s *session) {
	b.settings.mu.Lock()
	saved := maps.Clone(b.settings.params)
	b.settings.mu.Unlock()
	for key, params := range saved {
		if reply, err := b.sendOwnRequest(ctx, s, key.method, params); err != nil || reply.Error != nil {
			b.logf("%s did not accept %s in the new session", b.host(), key.method)
		}
	}
}
