package view

import "fmt"

// Count formats a number with its noun, such as "1 tool" or "2 tools".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Size formats a number of bytes, such as "1.5 MiB".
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
