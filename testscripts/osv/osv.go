// Package osv is an OSV service for tests. It listens on loopback only, and
// like net/http/httptest it panics if it cannot start.
package osv

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	// pageSize is small, so that every client has to follow a page token.
	pageSize   = 2
	maxQueries = 1000
)

// Server answers queries from the records that were added to it.
type Server struct {
	// URL has no final slash.
	URL string

	server *httptest.Server

	mu       sync.Mutex
	records  []stored
	down     bool
	requests []string
}

// Start returns a running server that knows of no advisory.
func Start() *Server {
	s := &Server{}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/querybatch", s.whenUp(s.serveBatch))
	routes.HandleFunc("GET /v1/vulns/{id}", s.whenUp(s.serveRecord))
	s.server = httptest.NewServer(routes)
	s.URL = s.server.URL
	return s
}

// Close stops the server.
func (s *Server) Close() { s.server.Close() }

// Add publishes a record. It replaces a record with the same ID, package and version.
func (s *Server) Add(record Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records = slices.DeleteFunc(s.records, func(r stored) bool {
		return r.ID == record.ID && r.Package == record.Package && r.Version == record.Version
	})
	s.records = append(s.records, stored{Record: record})
	now := time.Now().UTC()
	for i := range s.records {
		if s.records[i].ID == record.ID {
			s.records[i].modified = now
		}
	}
}

// SetDown starts or ends an outage, in which every answer is 503 and tells the client to retry at once.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Requests returns a line such as "POST /v1/querybatch" for each request so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// whenUp wraps a handler so that it logs the request, holds the mutex, and answers 503 during an outage.
func (s *Server) whenUp(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, request.Method+" "+request.URL.Path)
		if s.down {
			w.Header().Set("Retry-After", "0")
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		serve(w, request)
	}
}

type query struct {
	Package   struct{ Ecosystem, Name string }
	Version   string
	PageToken string `json:"page_token"`
}

func (s *Server) serveBatch(w http.ResponseWriter, request *http.Request) {
	var batch struct{ Queries []query }
	if err := json.NewDecoder(request.Body).Decode(&batch); err != nil || len(batch.Queries) > maxQueries {
		http.Error(w, "not a batch of at most 1000 queries", http.StatusBadRequest)
		return
	}
	results := make([]object, len(batch.Queries))
	for i, q := range batch.Queries {
		results[i] = s.page(q)
	}
	_ = json.NewEncoder(w).Encode(object{"results": results})
}

func (s *Server) page(q query) object {
	var hits []object
	for _, r := range s.records {
		if r.matches(q) {
			hits = append(hits, object{"id": r.ID, "modified": r.modified})
		}
	}
	start, _ := strconv.Atoi(q.PageToken) // The first page has no token.
	page := object{}
	if end := min(start+pageSize, len(hits)); 0 <= start && start < end {
		page["vulns"] = hits[start:end]
		if end < len(hits) {
			page["next_page_token"] = strconv.Itoa(end)
		}
	}
	return page
}

func (s *Server) serveRecord(w http.ResponseWriter, request *http.Request) {
	parts := slices.DeleteFunc(slices.Clone(s.records), func(r stored) bool { return r.ID != request.PathValue("id") })
	if len(parts) == 0 {
		http.NotFound(w, request)
		return
	}
	_ = json.NewEncoder(w).Encode(document(parts))
}
