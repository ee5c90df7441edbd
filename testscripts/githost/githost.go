// Package githost imitates the parts of GitHub's and GitLab's APIs that the workflows in docs/ci use. It has one
// pull request, and listens on loopback only.
package githost

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
)

// Token is the access token that every request must carry.
const Token = "fake-githost-token"

const (
	botID            = 7
	maxCommentLength = 65536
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
	someone := author{ID: 1, Login: "someone"}
	s := &Server{
		comments:     []Comment{{ID: 0, Body: "<!-- mcpm plan -->", User: someone, Author: someone}},
		pullRequests: []PullRequest{},
	}
	routes := http.NewServeMux()
	for _, list := range []string{"/repos/acme/web/issues/1/comments", "/projects/1/merge_requests/1/notes"} {
		routes.HandleFunc("GET "+list, func(w http.ResponseWriter, _ *http.Request) { reply(w, s.comments) })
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
		}
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+Token && r.Header.Get("Private-Token") != Token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	return s
}

func (s *Server) comment(w http.ResponseWriter, r *http.Request) {
	comment, ok := read[Comment](w, r)
	bot := author{ID: botID, Login: "github-actions[bot]"}
	switch id, _ := strconv.Atoi(r.PathValue("id")); {
	case !ok:
	case len([]rune(comment.Body)) > maxCommentLength:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case r.Method == http.MethodPost:
		s.comments = append(s.comments, Comment{ID: len(s.comments), Body: comment.Body, User: bot, Author: bot})
	case id < len(s.comments) && s.comments[id].User == bot:
		s.comments[id].Body = comment.Body
	default:
		w.WriteHeader(http.StatusForbidden)
	}
}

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
	return append([]Comment{}, s.comments[1:]...), append([]PullRequest{}, s.pullRequests...)
}
