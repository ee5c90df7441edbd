// Httpadapter serves a stdio MCP server over Streamable HTTP, for test suites that support only HTTP. It starts one
// process for each session, and one for each request outside a session. The session ID is the only header that it
// checks.
//
// Usage: httpadapter ADDRESS COMMAND...
package main

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"time"
)

const sessionHeader = "Mcp-Session-Id"

type adapter struct {
	command  []string
	sessions sync.Map
}

func main() {
	server := &http.Server{Addr: os.Args[1], Handler: &adapter{command: os.Args[2:]}, ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}

func (a *adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(sessionHeader)
	found, _ := a.sessions.Load(id)
	session, known := found.(*process)
	switch {
	case id != "" && !known:
		http.NotFound(w, r)
	case r.Method == http.MethodPost:
		a.post(w, r, session)
	case !known:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case r.Method == http.MethodDelete:
		a.sessions.Delete(id)
		session.input.Close()
	default:
		s := session.open("")
		defer session.close(s)
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush() // The request's context reports a disconnected client.
		s.serve(w, r, false)
	}
}

func (a *adapter) post(w http.ResponseWriter, r *http.Request, session *process) {
	body, _ := io.ReadAll(r.Body)
	var sent message
	err := json.Unmarshal(body, &sent)
	stateless := session == nil && sent.Method != "initialize"
	if err == nil && session == nil {
		session, err = start(a.command)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if stateless {
		defer session.input.Close()
	} else if sent.Method == "initialize" {
		id := rand.Text()
		a.sessions.Store(id, session)
		w.Header().Set(sessionHeader, id)
	}
	if sent.ID == nil || sent.Method == "" {
		session.send(body)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	s := session.open(string(sent.ID))
	defer session.close(s)
	session.send(body)
	s.serve(w, r, stateless)
}
