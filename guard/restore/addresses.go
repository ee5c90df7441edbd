package restore

import "strings"

const hostKey = `(?:host|hostname|server|endpoint|domain|registry|proxy|addr|address|url|uri)`

var (
	// destination matches what a value could be sent to: a URL, the host after a hidden password, an IP address,
	// what a setting calls a host, and a name in a common domain. Other dotted names are mostly those of code.
	destination = pattern(`(?i)://[^\s"'<>\\]+|\]@[\w.-]+|\b\d+(?:\.\d+){3}\b|` +
		hostKey + `["']?[ \t]*[:=>][ \t]*["']?([\w.-]+)|` +
		`\b(?:[\w-]+\.){1,8}(?:com|net|org|edu|gov|io|co|ai|app|dev|cloud|xyz|top|site|online|biz|me|us|uk|eu|de|fr|ru|cn|` +
		`example|test|invalid|internal|local|onion)\b`)
	port = pattern(`:\d+\b`)
)

// withoutPorts lets a port change, which leaves the host the same.
func withoutPorts(text string) string { return port().ReplaceAllString(text, "") }

// findAddresses calls found for each address in a text, which is the member key of a record.
func findAddresses(key, text string, found func(address string, offset int)) {
	lead := key + "="
	text = lead + text
	for at := 0; ; {
		match := destination().FindStringSubmatchIndex(text[at:])
		if match == nil {
			return
		}
		if match[2] >= 0 {
			match = match[2:]
		}
		address := strings.TrimRight(text[at+match[0]:at+match[1]], ".,;)")
		found(withoutPorts(address), at+match[0]-len(lead))
		at += match[1]
	}
}
