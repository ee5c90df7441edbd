package remote

import (
	"encoding/base64"
	"math"
	"net/http"
	"strconv"
	"strings"

	"mcpm/guard/frame"
)

const (
	sessionHeader   = "Mcp-Session-Id"
	revisionHeader  = "Mcp-Protocol-Version"
	methodHeader    = "Mcp-Method"
	nameHeader      = "Mcp-Name"
	paramHeader     = "Mcp-Param-"
	lastEventHeader = "Last-Event-Id"

	encodedPrefix, encodedSuffix = "=?base64?", "?="
	maxSafeInteger               = 1<<53 - 1
)

func (b *bridge) headerFor(c *call, s *session) (http.Header, error) {
	if c.revision == "" || s.endpoint != nil {
		return s.header(), nil
	}
	header := modernHeader(c.revision, c.Message)
	if c.Method != methodCallTool {
		return header, nil
	}
	mirrors, err := b.mirrorsOf(c, s)
	for _, m := range mirrors {
		argument := c.Params.Get("arguments")
		for _, key := range m.path {
			argument = argument.Get(key)
		}
		if text, ok := primitive(argument); ok {
			header.Set(paramHeader+m.name, headerValue(text))
		}
	}
	return header, err
}

// modernHeader repeats what a gateway routes by, as revision 2026-07-28 asks.
func modernHeader(revision string, message frame.Message) http.Header {
	header := http.Header{revisionHeader: {headerValue(revision)}}
	if message.Method != "" {
		header.Set(methodHeader, headerValue(message.Method))
	}
	var name frame.Value
	switch message.Method {
	case methodCallTool, "prompts/get":
		name = message.Params.Get("name")
	case "resources/read":
		name = message.Params.Get("uri")
	case "tasks/get", "tasks/update", "tasks/cancel":
		name = message.Params.Get("taskId")
	}
	if name.Kind() == frame.String {
		header.Set(nameHeader, headerValue(name.Text()))
	}
	return header
}

func primitive(value frame.Value) (string, bool) {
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

// headerValue encodes whatever would not come through HTTP as it is, or would be taken for encoded.
func headerValue(text string) string {
	looksEncoded := strings.HasPrefix(text, encodedPrefix) && strings.HasSuffix(text, encodedSuffix)
	if !looksEncoded && text == strings.TrimSpace(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(text)) + encodedSuffix
}
