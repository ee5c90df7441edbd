package relay

import (
	"time"

	"mcpm/guard/answers"
	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/guard/relay/catalog"
	"mcpm/guard/relay/rule"
)

// maxPages limits how many pages of one list the guard fetches.
const maxPages = 1000

// definitions is the session's catalog of tools or of prompts, which the guard can also fetch by itself.
type definitions struct {
	catalog.Catalog
	// listFetch is set while the guard is fetching the list itself.
	listFetch *listFetch
}

func newDefinitions(kind pins.Kind, key, method string) definitions {
	return definitions{Catalog: catalog.Catalog{Kind: kind, Key: key, Method: method, Entries: catalog.Entries{}}}
}

func (s *session) checker() catalog.Checker {
	return catalog.Checker{Reporter: &s.report, Inspector: s.inspector}
}

// listFetch is a tools/list or prompts/list that the guard runs itself, when a client calls a name that the session
// has not seen listed.
type listFetch struct {
	// meta is the _meta for the guard's requests. It is nil in the revisions that have a handshake.
	meta frame.Value
	// entries holds the definitions so far, pages counts the requests so far, and request is the latest of those.
	entries catalog.Entries
	pages   int
	request *exchange
	timeout *time.Timer
	// waiting holds the functions that resume the waiting calls. problem is "" if the list was fetched.
	waiting []func(problem string)
}

// awaitList sets a call aside until the list has been fetched, or fetching it has failed.
func (s *session) awaitList(c *definitions, msg *message) frame.Value {
	release := s.setAside(msg)
	if release == nil {
		return s.refuseOverflow(msg)
	}
	if c.listFetch == nil {
		l := &listFetch{entries: catalog.Entries{}}
		if msg.ex.stateless {
			l.meta = answers.ProtocolMeta(msg.Params.Get("_meta"))
		}
		l.timeout = s.after(s.timeouts.listFetch, func() {
			if c.listFetch == l {
				s.closeExchange(l.request, frame.Message{})
				s.endListFetch(c, "the server did not give its list in time")
			}
		})
		c.listFetch = l
		s.requestPage(c, nil)
	}
	c.listFetch.waiting = append(c.listFetch.waiting, func(problem string) {
		release()
		s.resume(msg, func(msg *message) frame.Value {
			if _, listed := c.Entries[msg.Name]; !listed && problem == "" {
				problem = "the server does not list that " + string(c.Kind)
			}
			if problem != "" {
				msg.findings = append(msg.findings, s.report.Find(rule.DefinitionUnlisted, problem))
			}
			return s.admitCall(c, msg)
		})
	})
	return nil
}

// requestPage asks the server for one page of the list. cursor is nil for the first.
func (s *session) requestPage(c *definitions, cursor frame.Value) {
	l := c.listFetch
	l.pages++
	params := frame.NewObject(frame.Field("_meta", l.meta), frame.Field("cursor", cursor))
	l.request = s.sendOwnRequest(s.server, c.Method, params, func(reply frame.Message) { s.handlePage(c, reply) })
	l.request.stateless = l.meta != nil
	l.request.supervised = s.supervisor.Sent(reparse(frame.Request(l.request.id, c.Method, params)), l.request.inFlight)
}

// handlePage checks a page that the guard asked for, and then asks for the next or ends the fetch.
func (s *session) handlePage(c *definitions, reply frame.Message) {
	l := c.listFetch
	r, unambiguous := readResult(reply.Result, reply.Index)
	list := reply.Result.Get(c.Key)
	if !unambiguous || list.Kind() != frame.Array || catalog.IsTooLong(list) {
		s.endListFetch(c, "the server did not give its list when the guard asked for it")
		return
	}
	hasMore := hasMorePages(r.nextCursor, l.request)
	s.checker().FilterPage(&c.Catalog, l.entries, list, hasMore)
	switch {
	case !hasMore:
		c.Entries = l.entries
		s.endListFetch(c, "")
	case l.pages == maxPages:
		s.endListFetch(c, "the server's list has too many pages")
	default:
		s.requestPage(c, r.nextCursor)
	}
}

// endListFetch resumes the calls that waited for the list. problem is "" if the list was fetched.
func (s *session) endListFetch(c *definitions, problem string) {
	l := c.listFetch
	c.listFetch = nil
	l.timeout.Stop()
	for _, resume := range l.waiting {
		resume(problem)
	}
}
