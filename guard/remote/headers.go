package remote

import (
	"encoding/base64"
	"math"
	"net/http"
	"strconv"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

const (
	lastEventHeader = "Last-Event-Id"

	encodedPrefix, encodedSuffix = "=?base64?", "?="
	// maxSafeInteger is the largest integer that JavaScript represents exactly.
	maxSafeInteger = 1<<53 - 1
)

// headerFor returns the protocol headers for a call. In the stateless revision, they include the tool arguments that
// the tool's schema asks to have repeated in headers.
func (b *bridge) headerFor(c *call, s *session) (http.Header, error) {
	if c.revision == "" || s.endpoint != nil { // The request belongs to a session, or the server uses legacy SSE.
		return s.header(), nil
	}
	header := statelessHeader(c.revision, c.Message)
	if c.Method != mcp.CallTool {
		return header, nil
	}
	headerParams, err := b.headerParamsOf(c, s)
	for _, param := range headerParams {
		argument := c.Params.Get("arguments")
		for _, key := range param.path {
			argument = argument.Get(key)
		}
		if text, ok := primitiveText(argument); ok {
			header.Set(mcp.ParamHeaderPrefix+param.name, headerValue(text))
		}
	}
	return header, err
}

// statelessHeader returns the headers that the stateless revision requires, which repeat parts of the body so that
// a gateway can route by them.
func statelessHeader(revision string, message frame.Message) http.Header {
	header := http.Header{mcp.RevisionHeader: {headerValue(revision)}}
	if message.Method != "" {
		header.Set(mcp.MethodHeader, headerValue(message.Method))
	}
	var name frame.Value
	switch message.Method {
	case mcp.CallTool, mcp.GetPrompt:
		name = message.Params.Get("name")
	case mcp.ReadResource:
		name = message.Params.Get("uri")
	case mcp.GetTask, mcp.UpdateTask, mcp.CancelTask:
		name = message.Params.Get("taskId")
	}
	if name.Kind() == frame.String {
		header.Set(mcp.NameHeader, headerValue(name.Text()))
	}
	return header
}

// primitiveText formats a string, a boolean or an integer for a header. It returns false for any other value.
func primitiveText(value frame.Value) (string, bool) {
	switch value.Kind() {
	case frame.String:
		return value.Text(), true
	case frame.Bool:
		return string(value), true
	case frame.Number:
		number, err := strconv.ParseFloat(string(value), 64)
		return strconv.FormatInt(int64(number), 10), err == nil && number == math.Trunc(number) &&
			math.Abs(number) <= maxSafeInteger
	default:
		return "", false
	}
}

// headerValue base64-encodes text if HTTP would alter it, or if it already looks encoded.
func headerValue(text string) string {
	looksEncoded := strings.HasPrefix(text, encodedPrefix) && strings.HasSuffix(text, encodedSuffix)
	if !looksEncoded && text == strings.TrimSpace(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(text)) + encodedSuffix
}
