package relay

import (
	"time"

	"mcpm/guard/frame"
)

const maxPages = 1000

// listing is the guard reading a list by itself, for calls of what it has not seen listed.
type listing struct {
	// meta is the _meta of its requests; nil in the handshake revisions.
	meta    frame.Value
	entries entries
	pages   int
	request *exchange
	timeout *time.Timer
	waiting []func(problem string)
}

// needsListing reports whether a call of a name cannot be judged from what the session knows.
func (s *session) needsListing(c *catalog, name string) bool {
	e, listed := c.entries[name]
	switch {
	case c.listing != nil:
		// This keeps calls in their order.
		return true
	case !listed:
		return c.seen || s.Pins.Expects(c.kind)
	}
	return e.objections != nil && e.revision != s.Pins.Revision()
}

// awaitListing sets a call aside until the list has been read, or has turned out to be unreadable.
func (s *session) awaitListing(c *catalog, p *passage) frame.Value {
	release := s.setAside(p)
	if release == nil {
		return s.refuseForRoom(p)
	}
	if c.listing == nil {
		l := &listing{entries: entries{}}
		if p.ex.stateless {
			l.meta = protocolKeys(p.Params.Get("_meta"))
		}
		l.timeout = s.after(s.patience.listing, func() {
			if c.listing == l {
				s.close(l.request, frame.Message{})
				s.endListing(c, "the server did not give its list in time")
			}
		})
		c.listing = l
		s.requestPage(c, nil)
	}
	c.listing.waiting = append(c.listing.waiting, func(problem string) {
		release()
		s.takeUp(p, func(p *passage) frame.Value {
			if _, listed := c.entries[p.name]; !listed && problem == "" {
				problem = "the server does not list that " + string(c.kind)
			}
			if problem != "" {
				p.findings = append(p.findings, s.finding(definitionUnlisted, problem))
			}
			return s.admitCall(c, p)
		})
	})
	return nil
}

func protocolKeys(meta frame.Value) frame.Value {
	return frame.Splice(meta, meta.Without(func(key, _ frame.Value) bool {
		return !key.Is(metaVersion) && !key.Is(metaCapabilities) && !key.Is(metaClient)
	}))
}

func (s *session) requestPage(c *catalog, cursor frame.Value) {
	l := c.listing
	l.pages++
	params := object(member{"_meta", l.meta}, member{"cursor", cursor})
	l.request = s.request(s.server, c.method, params, func(reply frame.Message) { s.takePage(c, reply) })
	l.request.stateless = l.meta != nil
}

func (s *session) takePage(c *catalog, reply frame.Message) {
	l := c.listing
	r, plain := readResult(reply.Result, reply.Index)
	list := reply.Result.Get(c.key)
	if !plain || list.Kind() != frame.Array || overlong(list) {
		s.endListing(c, "the server did not give its list when the guard asked for it")
		return
	}
	more := continues(r.nextCursor, l.request)
	s.screenPage(c, l.entries, list, more)
	switch {
	case !more:
		c.entries = l.entries
		s.endListing(c, "")
	case l.pages == maxPages:
		s.endListing(c, "the server's list has no end")
	default:
		s.requestPage(c, r.nextCursor)
	}
}

func (s *session) endListing(c *catalog, problem string) {
	l := c.listing
	c.listing = nil
	l.timeout.Stop()
	for _, resume := range l.waiting {
		resume(problem)
	}
}
