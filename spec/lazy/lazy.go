// Package lazy postpones work that would otherwise slow down every start of mcpm, and stay in its memory.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles an expression on its first call.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
