package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	// MaxFileSize limits every file that is read into memory.
	MaxFileSize = 64 << 20
	// MaxSettingsSize limits another tool's settings, and files of certificates or keys.
	MaxSettingsSize = 4 << 20
	// MaxValues limits the values in one JSON file, because two bytes of JSON can take hundreds of bytes of memory.
	MaxValues = 1_000_000
)

// ErrTooLarge is wrapped by the error for a file that exceeds its limit. Its text ends a message such as "FILE is
// larger than 4 MiB, ...".
var ErrTooLarge = errors.New("the most that mcpm reads")

func tooLargeError(path string, limit int) error {
	return fmt.Errorf("%s is larger than %d MiB, %w; make it smaller", path, limit>>20, ErrTooLarge)
}

// ReadSettings is like [os.ReadFile], limited to [MaxSettingsSize]. Unlike [Read], it accepts a pipe or a device.
func ReadSettings(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSettingsSize+1))
	if len(data) > MaxSettingsSize {
		return nil, tooLargeError(path, MaxSettingsSize)
	}
	return data, err
}

// CheckValues rejects JSON with more than [MaxValues] values.
func CheckValues(data []byte) error {
	if countValues(data) > MaxValues {
		return fmt.Errorf("it has more than %d values, %w", MaxValues, ErrTooLarge)
	}
	return nil
}

// countValues estimates the number of values in JSON by counting the commas outside strings.
func countValues(data []byte) int {
	values, quoted := 1, false
	for i := 0; i < len(data); i++ {
		switch {
		case data[i] == '\\':
			i++
		case data[i] == '"':
			quoted = !quoted
		case data[i] == ',' && !quoted:
			values++
		}
	}
	return values
}
