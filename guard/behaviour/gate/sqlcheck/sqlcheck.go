// Package sqlcheck recognises SQL that drops or empties a table, a schema or a database.
package sqlcheck

import (
	"slices"
	"strings"
)

// Destroys reports whether text has a statement that drops or empties a table, a schema or a database. Dialects
// disagree on backslashes in strings and on # comments, so text that has either is read in both ways.
func Destroys(text string) bool {
	return destroys(tokenize(text, false)) || strings.ContainsAny(text, `\#`) && destroys(tokenize(text, true))
}

func isOneOf(word string, words ...string) bool { return slices.Contains(words, word) }

// These tokens stand for a string literal and a quoted name.
const (
	stringToken = "'"
	nameToken   = "_"
)

// tokenize splits SQL into lower-case words and single punctuation characters. It drops comments.
func tokenize(text string, mysql bool) (tokens []string) {
	for text = strings.ToLower(text); text != ""; {
		size := 1
		switch c := text[0]; {
		case c <= ' ':
		case strings.HasPrefix(text, "--"), mysql && c == '#':
			size = indexAfter(text, 1, "\n")
		case strings.HasPrefix(text, "/*!"):
			// MySQL executes the contents of this kind of comment.
			size = len(text) - len(strings.TrimLeft(text[3:], "0123456789"))
		case strings.HasPrefix(text, "/*"):
			size = indexAfter(text, 2, "*/")
		case c == '\'':
			tokens, size = append(tokens, stringToken), quotedLength(text, mysql)
		case c == '"', c == '`':
			tokens, size = append(tokens, nameToken), quotedLength(text, mysql)
		default:
			for isWordByte(c) && size < len(text) && isWordByte(text[size]) {
				size++
			}
			tokens = append(tokens, text[:size])
		}
		text = text[size:]
	}
	return tokens
}

func isWordByte(c byte) bool { return c-'a' < 26 || c-'0' < 10 || c == '_' || c >= 0x80 }

func indexAfter(text string, from int, end string) int {
	if at := strings.Index(text[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(text)
}

func quotedLength(text string, escapes bool) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if escapes && text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

func destroys(tokens []string) bool {
	for i := 0; i+1 < len(tokens); i++ {
		if i > 0 && !isOneOf(tokens[i-1], ";", "(", ")", "$", "begin", "then", "else", "go", "analyze", "null") {
			continue
		}
		switch rest := tokens[i+1:]; tokens[i] {
		case "drop":
			if isOneOf(rest[0], "table", "tables", "temporary", "foreign", "database", "schema", "keyspace", "owned") &&
				len(rest) > 1 {
				return true
			}
		case "truncate":
			if rest[0] == "table" || startsWithTableName(rest) {
				return true
			}
		case "delete":
			end, all := deletesAll(rest)
			if all {
				return true
			}
			i += end
		}
	}
	return false
}

// startsWithTableName distinguishes "TRUNCATE users" from an English sentence that starts with "truncate".
func startsWithTableName(rest []string) bool {
	return isWordByte(rest[0][0]) &&
		(len(rest) == 1 || rest[0] == "only" ||
			isOneOf(rest[1], ";", ",", ".", "cascade", "restart", "restrict", "continue"))
}

// deletesAll reads the tokens after DELETE. It returns the index at which the statement ends, and whether it
// deletes every row.
func deletesAll(rest []string) (end int, all bool) {
	where := -1
	for depth := 0; end < len(rest) && rest[end] != ";" && (depth > 0 || rest[end] != ")"); end++ {
		switch token := rest[end]; {
		case token == "(":
			depth++
		case token == ")":
			depth--
		case depth == 0 && where < 0 && (token == "where" || token == "limit"):
			where = end
		}
	}
	if where < 0 {
		return end, rest[0] == "from" && end > 1
	}
	condition := rest[where+1 : end]
	if at := slices.Index(condition, "returning"); at >= 0 {
		condition = condition[:at]
	}
	return end, rest[where] == "where" && len(condition) <= 3 &&
		isOneOf(strings.Join(condition, ""), "true", "1", "1=1", "0=0")
}
