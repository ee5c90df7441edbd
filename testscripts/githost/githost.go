// Package githost imitates the parts of GitHub's and GitLab's APIs that the workflows in docs/ci use, and
// the runners that run those workflows. It has one pull request, and listens on loopback only.
package githost

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// Token is an access token that can read and write.
	Token = "fake-githost-token"
	// readOnlyToken is what a job gets if it may not write to pull requests.
	readOnlyToken = "fake-read-only-token"
)

const (
	botID                        = 7
	maxCommentLength             = 65536
	defaultPageSize, maxPageSize = 30, 100
)

// Comment is a comment on the pull request. It has the fields of both APIs.
type Comment struct {
	ID     int    `json:"id"`
	Body   string `json:"body"`
	User   author `json:"user"`
	Author author `json:"author"`
}

type author struct {
	ID    int    `json:"id"`
	Login string `json:"login"`
}

var someone = author{ID: 1, Login: "someone"}

// PullRequest is a pull request that a workflow has opened.
type PullRequest struct{ Title, Head, Base string }

// Server is a running imitation of both APIs.
type Server struct {
	*httptest.Server
	mutex        sync.Mutex
	comments     []Comment
	pullRequests []PullRequest
}

// Start returns a server on which another user has already posted a comment that looks like mcpm's.
func Start() *Server {
	s := &Server{
		comments:     []Comment{{ID: 0, Body: "<!-- mcpm plan -->\n<!-- stack in . -->", User: someone, Author: someone}},
		pullRequests: []PullRequest{},
	}
	routes := http.NewServeMux()
	for _, list := range []string{"/repos/acme/web/issues/1/comments", "/projects/1/merge_requests/1/notes"} {
		routes.HandleFunc("GET "+list, s.listComments)
		routes.HandleFunc("POST "+list, s.comment)
	}
	routes.HandleFunc("PATCH /repos/acme/web/issues/comments/{id}", s.comment)
	routes.HandleFunc("PUT /projects/1/merge_requests/1/notes/{id}", s.comment)
	routes.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { reply(w, author{ID: botID}) })
	routes.HandleFunc("GET /repos/acme/web/pulls", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, s.pullRequests)
	})
	routes.HandleFunc("POST /repos/acme/web/pulls", func(w http.ResponseWriter, r *http.Request) {
		if pullRequest, ok := read[PullRequest](w, r); ok {
			s.pullRequests = append(s.pullRequests, pullRequest)
			w.WriteHeader(http.StatusCreated)
		}
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		switch token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("Private-Token"); {
		case token == readOnlyToken && r.Method != http.MethodGet:
			http.Error(w, `{"message":"Resource not accessible by integration"}`, http.StatusForbidden)
		case token == Token || token == readOnlyToken:
			routes.ServeHTTP(w, r)
		default:
			http.Error(w, `{"message":"Bad credentials"}`, http.StatusUnauthorized)
		}
	}))
	return s
}

// Discuss adds comments by another user.
func (s *Server) Discuss(count int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for range count {
		s.comments = append(s.comments, Comment{ID: len(s.comments), Body: "Looks good.", User: someone, Author: someone})
	}
}

func (s *Server) listComments(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	page, _ := strconv.Atoi(r.FormValue("page"))
	size = min(cmp.Or(size, defaultPageSize), maxPageSize)
	rest := s.comments[min((max(page, 1)-1)*size, len(s.comments)):]
	reply(w, rest[:min(size, len(rest))])
}

// comment posts a new comment as the workflow's bot, or edits one. Like the real APIs, it refuses an edit of another
// user's comment.
func (s *Server) comment(w http.ResponseWriter, r *http.Request) {
	comment, ok := read[Comment](w, r)
	bot := author{ID: botID, Login: "github-actions[bot]"}
	switch id, _ := strconv.Atoi(r.PathValue("id")); {
	case !ok:
	case strings.TrimSpace(comment.Body) == "", len([]rune(comment.Body)) > maxCommentLength:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case r.Method == http.MethodPost:
		s.comments = append(s.comments, Comment{ID: len(s.comments), Body: comment.Body, User: bot, Author: bot})
		w.WriteHeader(http.StatusCreated)
	case id < len(s.comments) && s.comments[id].User == bot:
		s.comments[id].Body = comment.Body
	default:
		w.WriteHeader(http.StatusForbidden)
	}
}

// read decodes a request's JSON body. If that fails, it answers 400 and reports false.
func read[T any](w http.ResponseWriter, r *http.Request) (value T, ok bool) {
	if err := json.NewDecoder(r.Body).Decode(&value); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return value, false
	}
	return value, true
}

func reply[T any](w http.ResponseWriter, value T) { _ = json.NewEncoder(w).Encode(value) }

// Posted returns the comments that the workflows have made, and the pull requests that they have opened.
func (s *Server) Posted() ([]Comment, []PullRequest) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(s.comments), func(c Comment) bool { return c.User == someone }),
		slices.Clone(s.pullRequests)
}
