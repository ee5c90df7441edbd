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
func (s *session) awaitList(known *definitions, msg *message) frame.Value {
	release := s.setAside(msg)
	if release == nil {
		return s.refuseOverflow(msg)
	}
	if known.listFetch == nil {
		fetch := &listFetch{entries: catalog.Entries{}}
		if msg.ex.stateless {
			fetch.meta = answers.ProtocolMeta(msg.Params.Get("_meta"))
		}
		fetch.timeout = s.after(s.timeouts.listFetch, func() {
			if known.listFetch == fetch {
				s.closeExchange(fetch.request, frame.Message{})
				s.endListFetch(known, "the server did not give its list in time")
			}
		})
		known.listFetch = fetch
		s.requestPage(known, nil)
	}
	known.listFetch.waiting = append(known.listFetch.waiting, func(problem string) {
		release()
		s.resume(msg, func(msg *message) frame.Value {
			if _, listed := known.Entries[msg.Name]; !listed && problem == "" {
				problem = "the server does not list that " + string(known.Kind)
			}
			if problem != "" {
				msg.findings = append(msg.findings, s.report.NewFinding(rule.DefinitionUnlisted, problem))
			}
			return s.admitCall(known, msg)
		})
	})
	return nil
}

// requestPage asks the server for one page of the list. cursor is nil for the first.
func (s *session) requestPage(known *definitions, cursor frame.Value) {
	fetch := known.listFetch
	fetch.pages++
	params := frame.NewObject(frame.Field("_meta", fetch.meta), frame.Field("cursor", cursor))
	fetch.request = s.sendOwnRequest(s.server, known.Method, params, func(reply frame.Message) {
		s.handlePage(known, reply)
	})
	fetch.request.stateless = fetch.meta != nil
	message := reparse(frame.Request(fetch.request.id, known.Method, params))
	fetch.request.supervised = s.supervisor.Sent(message, fetch.request.inFlight)
}

// handlePage checks a page that the guard asked for, and then asks for the next or ends the fetch.
func (s *session) handlePage(known *definitions, reply frame.Message) {
	fetch := known.listFetch
	result, unambiguous := readResult(reply.Result, reply.Index)
	list := reply.Result.Get(known.Key)
	if !unambiguous || list.Kind() != frame.Array || catalog.IsTooLong(list) {
		s.endListFetch(known, "the server did not give its list when the guard asked for it")
		return
	}
	hasMore := hasMorePages(result.nextCursor, fetch.request)
	s.checker().FilterPage(&known.Catalog, fetch.entries, list, hasMore)
	switch {
	case !hasMore:
		known.Entries = fetch.entries
		s.endListFetch(known, "")
	case fetch.pages == maxPages:
		s.endListFetch(known, "the server's list has too many pages")
	default:
		s.requestPage(known, result.nextCursor)
	}
}

// endListFetch resumes the calls that waited for the list. problem is "" if the list was fetched.
func (s *session) endListFetch(known *definitions, problem string) {
	fetch := known.listFetch
	known.listFetch = nil
	fetch.timeout.Stop()
	for _, resume := range fetch.waiting {
		resume(problem)
	}
}
