package stack

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseDuration is like [time.ParseDuration], but also accepts whole days, as in "7d", and rejects negative values.
func ParseDuration(text string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%dh", 24*days)
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, errors.New("write a length of time, such as 10m, 2h or 7d")
	}
	return duration, nil
}

// FormatDuration writes a duration as a stack would, so "2h" instead of "2h0m0s".
func FormatDuration(duration time.Duration) string {
	text := strings.Replace(duration.String(), "m0s", "m", 1)
	if hours, isWhole := strings.CutSuffix(text, "h0m"); isWhole {
		return hours + "h"
	}
	return text
}
