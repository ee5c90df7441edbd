package frame

import (
	"errors"
	"math"
	"strconv"
)

// Message is a JSON-RPC request (ID and Method), notification (Method) or reply (Result or Error).
type Message struct {
	// Raw is the whole message. The other values are its members, and are nil if absent.
	Raw, ID, Params, Result, Error Value
	Method                         string
	// Index is the index of the message's line, if there is one. It is valid until the [Reader] reads the next line.
	Index Index
}

// These are the errors of [ReadMessage].
var (
	ErrNotRPC    = errors.New("it is not a JSON-RPC 2.0 message")
	ErrAmbiguous = errors.New("its JSON-RPC fields are inconsistent or ambiguous")
)

var envelopeKeys = [...]string{"jsonrpc", "id", "method", "params", "result", "error"}

// ReadMessage reads a JSON-RPC envelope. It refuses a message that spells an envelope key in another case, that is
// both a request and a reply, or whose id is not a string or an integer. Only an error reply may have a null or
// missing id. On an error, it still returns the fields that it could read.
func ReadMessage(v Value) (Message, error) { return emptyIndex.ReadMessage(v) }

// ReadMessage is like the function [ReadMessage], for a value from the indexed line.
func (x Index) ReadMessage(v Value) (Message, error) {
	var members [len(envelopeKeys)]Value
	unambiguous := x.Pick(v, envelopeKeys[:], members[:])
	version, method := members[0], members[2]
	m := Message{
		Raw: v, ID: members[1], Method: method.Text(), Params: members[3], Result: members[4], Error: members[5], Index: x,
	}
	// Some libraries send both result and error, and set the unused one to null.
	if m.Result != nil && m.Error.Kind() == Null {
		m.Error = nil
	} else if m.Error != nil && m.Result.Kind() == Null {
		m.Result = nil
	}
	switch {
	case !version.Is("2.0"):
		return m, ErrNotRPC
	case !unambiguous, method != nil && m.Method == "", !m.hasOneKind():
		return m, ErrAmbiguous
	}
	return m, nil
}

// hasOneKind reports whether the message is exactly one of a request, a notification, a result and an error.
func (m Message) hasOneKind() bool {
	_, hasID := m.ID.ID()
	switch {
	case m.Method != "":
		return m.Result == nil && m.Error == nil && (hasID || m.ID == nil)
	case m.Result != nil:
		return m.Error == nil && hasID
	}
	return m.Error.Kind() == Object && (hasID || m.ID == nil || m.ID.Kind() == Null)
}

// maxID is the length of the longest id, in bytes of JSON.
const maxID = 1024

// ID is a comparable form of a request's id: 5 equals 5.0, but not "5".
type ID struct {
	text string
	// number is a float because many peers have only floats. Two ids that such a peer would confuse are equal here too.
	number float64
	isText bool
}

// ID converts a string or an integer of at most 1 KiB to an id.
func (v Value) ID() (id ID, ok bool) {
	switch {
	case len(v) > maxID:
		return ID{}, false
	case v.Kind() == String:
		return ID{text: v.Text(), isText: true}, true
	case v.Kind() == Number:
		number, err := strconv.ParseFloat(string(v), 64)
		return ID{number: number}, err == nil && number == math.Trunc(number)
	}
	return ID{}, false
}

// OtherType converts a numeric id to a string id or the reverse, as a careless peer might.
func (id ID) OtherType() (other ID, ok bool) {
	if !id.isText {
		return ID{text: strconv.FormatFloat(id.number, 'f', -1, 64), isText: true}, true
	}
	number, err := strconv.ParseFloat(id.text, 64)
	return ID{number: number}, err == nil
}

// Request builds a request, or a notification if id is nil. params may be nil. Like the other builders, it adds no
// line feed.
func Request(id Value, method string, params Value) Value {
	out := AppendString(append(startMessage(id), `"method":`...), method)
	if params != nil {
		out = append(append(out, `,"params":`...), params...)
	}
	return append(out, '}')
}

// ResultReply builds a reply that holds a result.
func ResultReply(id, result Value) Value {
	return append(append(append(startMessage(id), `"result":`...), result...), '}')
}

// ErrorReply builds a reply that holds an error.
func ErrorReply(id Value, code int, message string) Value {
	out := strconv.AppendInt(append(startMessage(id), `"error":{"code":`...), int64(code), 10)
	return append(AppendString(append(out, `,"message":`...), message), "}}"...)
}

// startMessage returns the start of a message, up to and including the comma after its id.
func startMessage(id Value) []byte {
	out := []byte(`{"jsonrpc":"2.0",`)
	if id != nil {
		out = append(append(append(out, `"id":`...), id...), ',')
	}
	return out
}
