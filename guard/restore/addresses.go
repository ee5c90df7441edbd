package restore

import (
	"strings"

	"mcpm/spec/lazy"
)

// hostKey matches the name of a setting whose value is a host.
const hostKey = `(?:host|hostname|server|endpoint|domain|registry|proxy|addr|address|url|uri)`

var (
	// destinationPattern matches an address that a value could be sent to: a URL, the host after a redacted password, an
	// IP address, the value of a host setting, or a name in a common top-level domain. Other dotted names are usually
	// code.
	destinationPattern = lazy.Regexp(`(?i)://[^\s"'<>\\]+|\]@[\w.-]+|\b\d+(?:\.\d+){3}\b|` +
		hostKey + `["']?[ \t]*[:=>][ \t]*["']?([\w.-]+)|` +
		`\b(?:[\w-]+\.){1,8}(?:com|net|org|edu|gov|io|co|ai|app|dev|cloud|xyz|top|site|online|biz|me|us|uk|eu|de|fr|` +
		`ru|cn|` +
		`example|test|invalid|internal|local|onion)\b`)
	portPattern = lazy.Regexp(`:\d+\b`)
)

// withoutPorts removes port numbers, because changing a port does not change the host.
func withoutPorts(text string) string { return portPattern().ReplaceAllString(text, "") }

// findAddresses calls found for each address in a text. key is the name of the member that holds the text.
func findAddresses(key, text string, found func(address string, offset int)) {
	keyPrefix := key + "="
	text = keyPrefix + text
	for from := 0; ; {
		match := destinationPattern().FindStringSubmatchIndex(text[from:])
		if match == nil {
			return
		}
		if match[2] >= 0 {
			match = match[2:] // Of a host setting, only the value is the address.
		}
		address := strings.TrimRight(text[from+match[0]:from+match[1]], ".,;)")
		found(withoutPorts(address), from+match[0]-len(keyPrefix))
		from += match[1]
	}
}
