package githost

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// contexts holds the values that a workflow's expressions can name, such as "github.token".
type contexts map[string]string

var placeholder = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

// expand replaces each ${{ … }} in a text. It knows only the syntax that the workflows use, and fails on the rest.
func (c contexts) expand(text string) (expanded string, err error) {
	expanded = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value, problem := c.evaluate(placeholder.FindStringSubmatch(match)[1])
		if problem != nil {
			err = problem
		}
		return value
	})
	return expanded, err
}

// evaluate returns the value of an expression made of &&, ==, !, quoted strings and names.
func (c contexts) evaluate(expression string) (string, error) {
	if left, right, found := strings.Cut(expression, " && "); found {
		value, err := c.evaluate(left)
		if err != nil || !isTrue(value) {
			return value, err
		}
		return c.evaluate(right)
	}
	if left, right, found := strings.Cut(expression, " == "); found {
		a, leftErr := c.evaluate(left)
		b, rightErr := c.evaluate(right)
		return strconv.FormatBool(strings.EqualFold(a, b)), errors.Join(leftErr, rightErr)
	}
	if operand, found := strings.CutPrefix(expression, "!"); found {
		value, err := c.evaluate(operand)
		return strconv.FormatBool(!isTrue(value)), err
	}
	if strings.HasPrefix(expression, "'") {
		return strings.Trim(expression, "'"), nil
	}
	// An output that no step has set is empty.
	if value, known := c[expression]; known || strings.HasPrefix(expression, "steps.") {
		return value, nil
	}
	return "", fmt.Errorf("the imitation cannot evaluate %q", expression)
}

func isTrue(value string) bool { return value != "" && value != "false" }
