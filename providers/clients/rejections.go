package clients

import (
	"errors"

	"mcpm/spec/stack"
)

// Rejects returns the reasons why the client would reject a file that mcpm can read.
func (c *Client) Rejects(scope stack.Scope, d *Document) []Rejection {
	return d.Rejections(c.configFor(scope).rejects, scope)
}

// RejectsOther returns the client's file in the other scope (the user's if scope is the project, and the reverse), and
// the reasons why the client would reject it. It checks that file only if a rejection stops the whole client.
func (s *SettingsReader) RejectsOther(c *Client, scope stack.Scope) (path string, found []Rejection) {
	otherScope := stack.ScopeUser
	if scope == stack.ScopeUser {
		otherScope = stack.ScopeProject
	}
	if !c.configFor(otherScope).rejectionIsFatal || !c.HasProjectScope() {
		return "", nil
	}
	path = s.resolve(s.locate(c, otherScope))
	if document := s.document(path, c.Format(otherScope)); document != nil {
		return path, c.Rejects(otherScope, document)
	}
	_, err := c.Format(otherScope).Parse(s.content(path).Data)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		found = []Rejection{{Why: "a fault at " + syntax.Error(), Remedy: "Correct it."}}
	}
	return path, found
}
