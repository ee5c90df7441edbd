package child

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

var errBatchArgument = errors.New("it is a batch file, which would run part of an argument as a command")

// checkBatch refuses to run a batch file with arguments that cmd.exe would interpret instead of passing on.
func checkBatch(program string, args []string) error {
	// Windows ignores dots and spaces at the end of a file's name.
	extension := strings.ToLower(filepath.Ext(strings.TrimRight(program, ". ")))
	if slices.Contains([]string{".bat", ".cmd"}, extension) &&
		strings.ContainsAny(strings.Join(args, ""), "\"%&|<>^!\r\n") {
		return errBatchArgument
	}
	return nil
}
