package relay

import (
	"time"

	"mcpm/guard/answers"
	"mcpm/guard/frame"
	"mcpm/guard/relay/rule"
)

// maxPages limits how many pages of one list the guard fetches.
const maxPages = 1000

// listing is a tools/list or prompts/list that the guard runs itself, when a client calls a name that the session
// has not seen listed.
type listing struct {
	// meta is the _meta for the guard's requests. It is nil in the revisions that have a handshake.
	meta    frame.Value
	entries entries
	pages   int
	request *exchange
	timeout *time.Timer
	// waiting holds the functions that resume the waiting calls. problem is "" if the list was fetched.
	waiting []func(problem string)
}

// needsListing reports whether the guard must fetch the list before it can check a call of name.
func (s *session) needsListing(c *catalog, name string) bool {
	e, listed := c.entries[name]
	switch {
	case c.listing != nil:
		// Wait behind the earlier calls, so that calls stay in order.
		return true
	case !listed:
		return c.listedOnce || s.Pins.Expects(c.kind)
	}
	return e.objections != nil && e.revision != s.Pins.Revision()
}

// awaitListing sets a call aside until the list has been fetched, or fetching it has failed.
func (s *session) awaitListing(c *catalog, msg *message) frame.Value {
	release := s.setAside(msg)
	if release == nil {
		return s.refuseOverflow(msg)
	}
	if c.listing == nil {
		l := &listing{entries: entries{}}
		if msg.ex.stateless {
			l.meta = answers.ProtocolMeta(msg.Params.Get("_meta"))
		}
		l.timeout = s.after(s.timeouts.listing, func() {
			if c.listing == l {
				s.closeExchange(l.request, frame.Message{})
				s.endListing(c, "the server did not give its list in time")
			}
		})
		c.listing = l
		s.requestPage(c, nil)
	}
	c.listing.waiting = append(c.listing.waiting, func(problem string) {
		release()
		s.resume(msg, func(msg *message) frame.Value {
			if _, listed := c.entries[msg.name]; !listed && problem == "" {
				problem = "the server does not list that " + string(c.kind)
			}
			if problem != "" {
				msg.findings = append(msg.findings, s.finding(rule.DefinitionUnlisted, problem))
			}
			return s.admitCall(c, msg)
		})
	})
	return nil
}

func (s *session) requestPage(c *catalog, cursor frame.Value) {
	l := c.listing
	l.pages++
	params := frame.NewObject(frame.Field("_meta", l.meta), frame.Field("cursor", cursor))
	l.request = s.sendOwnRequest(s.server, c.method, params, func(reply frame.Message) { s.handlePage(c, reply) })
	l.request.stateless = l.meta != nil
	l.request.supervised = s.supervisor.Sent(reparse(frame.Request(l.request.id, c.method, params)), l.request.inFlight)
}

func (s *session) handlePage(c *catalog, reply frame.Message) {
	l := c.listing
	r, unambiguous := readResult(reply.Result, reply.Index)
	list := reply.Result.Get(c.key)
	if !unambiguous || list.Kind() != frame.Array || hasTooManyEntries(list) {
		s.endListing(c, "the server did not give its list when the guard asked for it")
		return
	}
	hasMore := hasMorePages(r.nextCursor, l.request)
	s.filterPage(c, l.entries, list, hasMore)
	switch {
	case !hasMore:
		c.entries = l.entries
		s.endListing(c, "")
	case l.pages == maxPages:
		s.endListing(c, "the server's list has too many pages")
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
