package mcp

import (
	"bufio"
	"encoding/json"
	"io"

	"mcpm/guard/frame"
)

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
}

type errorReply struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Error   errorObject     `json:"error"`
}

type errorObject struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// RefuseAll stands in for a server that cannot start. It answers every request with an error that holds message, until
// the client disconnects.
func RefuseAll(in io.Reader, out io.Writer, message string) error {
	frames := bufio.NewScanner(in)
	frames.Buffer(nil, frame.MaxSize)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for frames.Scan() {
		var single request
		var batch []request
		var err error
		if json.Unmarshal(frames.Bytes(), &single) == nil {
			if replies := errorReplies([]request{single}, message); len(replies) > 0 {
				err = encoder.Encode(replies[0])
			}
		} else if json.Unmarshal(frames.Bytes(), &batch) == nil {
			if replies := errorReplies(batch, message); len(replies) > 0 {
				err = encoder.Encode(replies)
			}
		}
		if err != nil {
			return err
		}
	}
	return frames.Err()
}

// errorReplies returns an error for each request, and skips notifications and responses.
//
// The code is "internal error" because "method not found" would make a client try an older handshake instead of
// showing the message.
func errorReplies(requests []request, message string) []errorReply {
	var replies []errorReply
	for _, r := range requests {
		if r.ID != nil && r.Method != "" {
			replies = append(replies, errorReply{
				Version: "2.0", ID: r.ID, Error: errorObject{Code: CodeInternalError, Message: message},
			})
		}
	}
	return replies
}
