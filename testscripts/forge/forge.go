// Package forge stands in for the parts of GitHub's and GitLab's APIs that the
// workflows in docs/ci use. It has one pull request, and listens on loopback only.
package forge

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
)

// Token is what every request must carry.
const Token = "fake-forge-token"

const botID = 7

// Comment has the fields of both APIs.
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

// Proposal is a pull request that was opened.
type Proposal struct{ Title, Head, Base string }

// Forge is a running server.
type Forge struct {
	*httptest.Server
	mutex     sync.Mutex
	comments  []Comment
	proposals []Proposal
}

// Start returns a forge on which someone has already posted a comment that looks like mcpm's.
func Start() *Forge {
	someone := author{ID: 1, Login: "someone"}
	f := &Forge{
		comments: []Comment{{ID: 0, Body: "<!-- mcpm plan -->", User: someone, Author: someone}}, proposals: []Proposal{},
	}
	routes := http.NewServeMux()
	for _, list := range []string{"/repos/acme/web/issues/1/comments", "/projects/1/merge_requests/1/notes"} {
		routes.HandleFunc("GET "+list, func(w http.ResponseWriter, _ *http.Request) { reply(w, f.comments) })
		routes.HandleFunc("POST "+list, f.comment)
	}
	routes.HandleFunc("PATCH /repos/acme/web/issues/comments/{id}", f.comment)
	routes.HandleFunc("PUT /projects/1/merge_requests/1/notes/{id}", f.comment)
	routes.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { reply(w, author{ID: botID}) })
	routes.HandleFunc("GET /repos/acme/web/pulls", func(w http.ResponseWriter, _ *http.Request) { reply(w, f.proposals) })
	routes.HandleFunc("POST /repos/acme/web/pulls", func(w http.ResponseWriter, r *http.Request) {
		if proposal, ok := read[Proposal](w, r); ok {
			f.proposals = append(f.proposals, proposal)
		}
	})
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+Token && r.Header.Get("Private-Token") != Token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	return f
}

func (f *Forge) comment(w http.ResponseWriter, r *http.Request) {
	comment, ok := read[Comment](w, r)
	bot := author{ID: botID, Login: "github-actions[bot]"}
	switch id, _ := strconv.Atoi(r.PathValue("id")); {
	case !ok:
	case len([]rune(comment.Body)) > 65536:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case r.Method == http.MethodPost:
		f.comments = append(f.comments, Comment{ID: len(f.comments), Body: comment.Body, User: bot, Author: bot})
	case id < len(f.comments) && f.comments[id].User == bot:
		f.comments[id].Body = comment.Body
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
func (f *Forge) Posted() ([]Comment, []Proposal) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return append([]Comment{}, f.comments[1:]...), append([]Proposal{}, f.proposals...)
}
