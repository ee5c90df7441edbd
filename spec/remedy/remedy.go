// Package remedy adds advice to an error, which tells the user what to do about the problem.
package remedy

import (
	"errors"
	"fmt"
	"strings"
)

// An Error is a problem together with its remedy. It prints the remedy on the line after the problem.
type Error struct {
	Problem error
	// Remedy tells the user what to do next, in whole sentences.
	Remedy string
}

func (e *Error) Error() string { return e.Problem.Error() + "\n" + e.Remedy }

func (e *Error) Unwrap() error { return e.Problem }

// With returns problem with a remedy, which is formatted as by [fmt.Sprintf].
func With(problem error, format string, args ...any) error {
	return &Error{Problem: problem, Remedy: fmt.Sprintf(format, args...)}
}

// Split returns the message of err without its remedies, and the remedies, for output that shows them apart.
// The context that callers wrapped around the error stays in the message.
func Split(err error) (problem, remedy string) {
	problem = err.Error()
	for {
		found, ok := errors.AsType[*Error](err)
		if !ok {
			return problem, strings.TrimSpace(remedy)
		}
		problem = strings.Replace(problem, "\n"+found.Remedy, "", 1)
		remedy = found.Remedy + "\n" + remedy
		err = found.Problem
	}
}
