package frame

import (
	"bytes"
	"errors"
	"fmt"
)

// maxBatch limits the number of messages in a JSON-RPC batch.
const maxBatch = 1024

var (
	// errCarriageReturn refuses a message that some peers, such as Python programs, would split into two lines. Other
	// line separators, such as U+2028, are harmless: they can occur only inside a JSON string, and a piece that starts
	// inside a string cannot form a message.
	errCarriageReturn = errors.New("it has a carriage return inside")
	errBatchTooLong   = fmt.Errorf("it is a batch of more than %d messages", maxBatch)
)

// ParseMessage parses a message or a batch. A batch is returned as a Message with only Raw and Index set.
func (r *Reader) ParseMessage(line []byte) (Message, error) {
	value, index, err := r.Parse(line)
	switch {
	case err != nil:
		return Message{}, err
	case bytes.IndexByte(value, '\r') >= 0:
		return Message{}, errCarriageReturn
	case value.Kind() != Array:
		return index.ReadMessage(value)
	}
	// An array counts as a batch if at least one element has a "jsonrpc" member.
	count, err := 0, ErrNotRPC
	for element := range value.Elements() {
		count++
		if count > maxBatch {
			return Message{}, errBatchTooLong
		}
		if element.Get("jsonrpc") != nil {
			err = nil
		}
	}
	return Message{Raw: value, Index: index}, err
}
