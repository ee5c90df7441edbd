package clients

import (
	"errors"

	"mcpm/spec/stack"
)

// Rejects returns the reasons why the client would reject a file that mcpm can read.
func (c *Client) Rejects(scope stack.Scope, d *Document) []Rejection {
	return d.Rejections(c.configFor(scope).rejects, scope)
}

// RejectsOther is like [Client.Rejects] for the client's file of the other scope. It checks that file only if
// rejecting it stops the whole client.
func (s *SettingsReader) RejectsOther(c *Client, scope stack.Scope) (path string, found []Rejection) {
	other := stack.ScopeUser
	if scope == stack.ScopeUser {
		other = stack.ScopeProject
	}
	if !c.configFor(other).rejectionIsFatal || !c.HasProjectScope() {
		return "", nil
	}
	path = s.resolve(s.locate(c, other))
	if document := s.document(path, c.Format(other)); document != nil {
		return path, c.Rejects(other, document)
	}
	_, err := c.Format(other).Parse(s.content(path).Data)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		found = []Rejection{{Why: "a fault at " + syntax.Error(), Remedy: "Correct it."}}
	}
	return path, found
}
