package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
)

type message struct {
	ID     json.RawMessage
	Method string
	Error  struct{ Code int }

	raw json.RawMessage
}

// process is a running stdio server and the HTTP responses that wait for its messages.
type process struct {
	input io.WriteCloser

	mutex   sync.Mutex
	streams []*stream
}

// stream is an open HTTP response. request is the ID of the JSON-RPC request whose reply ends the stream, or is
// empty for the stream that a GET opens.
type stream struct {
	request  string
	messages chan message
}

func start(argv []string) (*process, error) {
	command := exec.Command(argv[0], argv[1:]...)
	command.Stderr = os.Stderr
	input, _ := command.StdinPipe()
	output, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{input: input}
	go func() {
		for lines := json.NewDecoder(output); ; {
			var m message
			if lines.Decode(&m.raw) != nil || json.Unmarshal(m.raw, &m) != nil {
				_ = command.Wait() // The suite notices a dead server by the missing reply.
				return
			}
			p.deliver(m)
		}
	}()
	return p, nil
}

func (p *process) send(body json.RawMessage) { _ = json.NewEncoder(p.input).Encode(body) }

// deliver sends a reply to the stream of its request. Any other message goes to the newest request's stream,
// because stdio does not say which request caused the message.
func (p *process) deliver(m message) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, s := range slices.Backward(p.streams) {
		if m.Method == "" && s.request == string(m.ID) || m.Method != "" && (s.request != "" || i == 0) {
			s.messages <- m
			return
		}
	}
}

// open returns a new stream for the request with the given ID.
func (p *process) open(request string) *stream {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	s := &stream{request, make(chan message, 256)}
	p.streams = append(p.streams, s)
	return s
}

func (p *process) close(s *stream) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.streams = slices.DeleteFunc(p.streams, func(open *stream) bool { return open == s })
}

// statuses maps a JSON-RPC error code to the HTTP status that it has outside a session.
var statuses = map[int]int{
	-32601: http.StatusNotFound, -32602: http.StatusBadRequest, -32020: http.StatusBadRequest,
	-32021: http.StatusBadRequest, -32022: http.StatusBadRequest,
}

// serve sends the stream's messages as server-sent events until the reply has been sent. stateless is true outside a
// session, where a reply that is the first message is sent as plain JSON instead.
func (s *stream) serve(w http.ResponseWriter, r *http.Request, stateless bool) {
	for first := true; ; first = false {
		var m message
		select {
		case <-r.Context().Done():
			return
		case m = <-s.messages:
		}
		if first && stateless && m.Method == "" {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(max(statuses[m.Error.Code], http.StatusOK))
			_, _ = w.Write(m.raw)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: message\ndata: %s\n\n", m.raw)
		if http.NewResponseController(w).Flush() != nil || m.Method == "" {
			return
		}
	}
}
