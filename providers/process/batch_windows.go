package process

import (
	"errors"
	"path/filepath"
	"strings"
	"unicode"
)

// percentVariable holds a percent sign. cmd.exe expands %NAME% even inside quotes, but does not expand the result
// again, so a reference to this variable writes a literal percent sign.
const percentVariable = "MCPM_PERCENT"

var errLineBreak = errors.New("it is a batch file, which cannot take an argument with a line break")

func isBatchFile(path string) bool {
	// Windows ignores dots and spaces at the end of a file's name.
	extension := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". ")))
	return extension == ".bat" || extension == ".cmd"
}

// batchCommandLine returns the command line that makes cmd.exe run a batch file without interpreting its arguments.
func batchCommandLine(path string, args []string) (string, error) {
	line := quote(path)
	for _, arg := range args {
		// A plain argument gets no quotes, because a batch file that compares it with a word would see them.
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			arg = quote(arg)
		}
		line += " " + arg
	}
	if strings.ContainsAny(line, "\r\n") {
		return "", errLineBreak
	}
	// /d skips the user's start-up commands, /v:off leaves "!" alone, and /s removes only the outer quotes.
	return `cmd.exe /d /v:off /s /c "` + line + `"`, nil
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-_.:/\@+`, r)
}

// quote quotes text both for cmd.exe and for the program to which a batch file passes it on. A quotation mark is
// doubled, because cmd.exe ends the quoted text at a quotation mark even after a backslash.
func quote(text string) string {
	var quoted strings.Builder
	backslashes := 0
	for _, r := range text {
		switch r {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			quoted.WriteString("%" + percentVariable + "%")
		default:
			quoted.WriteRune(r)
		}
		backslashes++
		if r != '\\' {
			backslashes = 0
		}
	}
	return `"` + quoted.String() + strings.Repeat(`\`, backslashes) + `"`
}
