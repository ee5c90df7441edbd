package view

import "fmt"

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Size writes a number of bytes in the largest unit that it fills.
func Size(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprintf("%d B", bytes)
	}
	amount, units := float64(bytes)/1024, "KMGT"
	for ; amount >= 1024 && len(units) > 1; units = units[1:] {
		amount /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", amount, units[0])
}
