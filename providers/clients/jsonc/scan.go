package jsonc

import (
	"encoding/json"
	"strings"

	"mcpm/providers/clients/tree"
)

// scanner steps over JSON's tokens without allocating.
type scanner struct {
	text       string
	offset     int
	sawComment bool
}

func (s *scanner) atEnd() bool { return s.offset == len(s.text) }

func (s *scanner) peek() byte {
	if s.atEnd() {
		return 0
	}
	return s.text[s.offset]
}

// accept steps over the next byte if it is c, and reports whether it did.
func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.offset++
	return true
}

func (s *scanner) errorHere(reason string) error {
	return &tree.Error{Offset: s.offset, Reason: reason}
}

func (s *scanner) expected(description string) error {
	if s.atEnd() {
		return s.errorHere("the file ends too early: expected " + description)
	}
	return tree.Invalid(s.text, s.offset, "expected "+description)
}

// skipSpace steps over white space and comments.
func (s *scanner) skipSpace() error {
	for {
		switch s.peek() {
		case ' ', '\t', '\r', '\n':
			s.offset++
		case '/':
			if err := s.skipComment(); err != nil {
				return err
			}
		default:
			return nil
		}
	}
}

func (s *scanner) skipComment() error {
	s.sawComment = true
	if strings.HasPrefix(s.text[s.offset:], "//") {
		end := tree.Text(s.text).LineEnd(s.offset)
		// These characters are refused. Parsers disagree on whether they end a comment, so an attacker could hide an entry
		// behind one.
		if i := strings.IndexAny(s.text[s.offset:end], "\r\u2028\u2029"); i >= 0 {
			s.offset += i
			return s.errorHere("a comment holds a line separator other than LF or CRLF")
		}
		s.offset = end
		return nil
	}
	body, ok := strings.CutPrefix(s.text[s.offset:], "/*")
	if !ok {
		return s.expected("// or /* to start a comment")
	}
	_, afterComment, ok := strings.Cut(body, "*/")
	if !ok {
		return s.errorHere("this comment is never closed")
	}
	s.offset = len(s.text) - len(afterComment)
	return nil
}

func (s *scanner) skipString() error {
	text := s.text
	for i := s.offset + 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			s.offset = i + 1
			return nil
		case c == '\\':
			if !isEscape(text[i+1:]) {
				s.offset = i
				return s.errorHere("a string has an unknown escape (write a backslash as two)")
			}
			i++
		case c < ' ':
			s.offset = i
			return s.errorHere("a string holds a line break or control character, or lacks its closing quote")
		}
	}
	return s.errorHere("this string is never closed")
}

func isEscape(afterBackslash string) bool {
	if digits, ok := strings.CutPrefix(afterBackslash, "u"); ok {
		return len(digits) >= 4 && strings.Trim(digits[:4], "0123456789abcdefABCDEF") == ""
	}
	return afterBackslash != "" && strings.IndexByte(`"\/bfnrt`, afterBackslash[0]) >= 0
}

// skipLiteral steps over true, false, null or a number.
func (s *scanner) skipLiteral() error {
	for _, word := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(s.text[s.offset:], word) {
			s.offset += len(word)
			return nil
		}
	}
	s.accept('-')
	ok := s.accept('0') || s.acceptDigits()
	if ok && s.accept('.') {
		ok = s.acceptDigits()
	}
	if ok && (s.accept('e') || s.accept('E')) {
		_ = s.accept('+') || s.accept('-')
		ok = s.acceptDigits()
	}
	if !ok {
		return s.expected("a value")
	}
	return nil
}

func (s *scanner) acceptDigits() bool {
	start := s.offset
	for '0' <= s.peek() && s.peek() <= '9' {
		s.offset++
	}
	return s.offset > start
}

// unquote decodes a string that skipString has checked.
func unquote(quoted string) (text string, err error) {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1], nil
	}
	var decoded string
	err = json.Unmarshal([]byte(quoted), &decoded)
	return decoded, err
}
