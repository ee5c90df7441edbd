// Package sqlcheck recognises SQL that drops or empties a table, a schema or a database.
package sqlcheck

import (
	"slices"
	"strings"
)

// Destroys reports whether text has a statement that drops or empties a table, a schema or a database. Dialects
// disagree on backslashes in strings and on # comments, so text that has either is read in both ways.
func Destroys(text string) bool {
	const standard, mysql = false, true
	return destroys(tokenize(text, standard)) || strings.ContainsAny(text, `\#`) && destroys(tokenize(text, mysql))
}

func isOneOf(word string, words ...string) bool { return slices.Contains(words, word) }

// These tokens stand for a string literal and a quoted name.
const (
	stringToken = "'"
	nameToken   = "_"
)

// tokenize splits SQL into lower-case words and single punctuation characters, and drops comments. If mysql is true, #
// starts a comment and a backslash in a string is an escape.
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

// indexAfter returns the index just after the next occurrence of end, or the length of the text if there is none.
func indexAfter(text string, from int, end string) int {
	if at := strings.Index(text[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(text)
}

// quotedLength returns the length of the quoted token at the start of text, with its quotes. escapes is true if a
// backslash escapes the next character.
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

// destroys reports whether the tokens contain a destructive DROP, TRUNCATE or DELETE at the start of a statement.
func destroys(tokens []string) bool {
	for i := 0; i+1 < len(tokens); i++ {
		// Skip a token unless it follows one after which a statement can start.
		if i > 0 && !isOneOf(tokens[i-1], ";", "(", ")", "$", "begin", "then", "else", "go", "analyze", "null") {
			continue
		}
		switch following := tokens[i+1:]; tokens[i] {
		case "drop":
			if isOneOf(following[0], "table", "tables", "temporary", "foreign", "database", "schema", "keyspace", "owned") &&
				len(following) > 1 {
				return true
			}
		case "truncate":
			if following[0] == "table" || startsWithTableName(following) {
				return true
			}
		case "delete":
			end, everyRow := deletesAll(following)
			if everyRow {
				return true
			}
			i += end
		}
	}
	return false
}

// startsWithTableName distinguishes "TRUNCATE users" from an English sentence that starts with "truncate".
func startsWithTableName(tokens []string) bool {
	return isWordByte(tokens[0][0]) &&
		(len(tokens) == 1 || tokens[0] == "only" ||
			isOneOf(tokens[1], ";", ",", ".", "cascade", "restart", "restrict", "continue"))
}

// deletesAll reads the tokens after DELETE. It returns the index at which the statement ends, and whether it
// deletes every row.
func deletesAll(tokens []string) (end int, everyRow bool) {
	// where is the index of the statement's own WHERE or LIMIT, outside any brackets.
	where := -1
	for depth := 0; end < len(tokens) && tokens[end] != ";" && (depth > 0 || tokens[end] != ")"); end++ {
		switch token := tokens[end]; {
		case token == "(":
			depth++
		case token == ")":
			depth--
		case depth == 0 && where < 0 && (token == "where" || token == "limit"):
			where = end
		}
	}
	if where < 0 {
		return end, tokens[0] == "from" && end > 1
	}
	condition := tokens[where+1 : end]
	if returning := slices.Index(condition, "returning"); returning >= 0 {
		condition = condition[:returning]
	}
	// A WHERE clause that is always true still deletes every row.
	return end, tokens[where] == "where" && len(condition) <= 3 &&
		isOneOf(strings.Join(condition, ""), "true", "1", "1=1", "0=0")
}
