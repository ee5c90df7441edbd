package npmrc

import (
	"encoding/json"
	"strings"
)

// parseNpmrc reads npm's dialect of INI. A key that ends in [] makes a list.
func parseNpmrc(text string, env Environ) map[string][]string {
	values := map[string][]string{}
	lines := strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool {
		return r == '\n' || r == '\r'
	})
	for line := range lines {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]") {
			break // npm ignores the settings in a section, and a section runs to the next section or the end of the file.
		}
		rawKey, rawValue, found := strings.Cut(line, "=")
		key, isList := strings.CutSuffix(env.expand(iniText(rawKey)), "[]")
		if !found || key == "" {
			continue
		}
		if !isList {
			values[key] = nil
		}
		values[key] = append(values[key], env.expand(iniText(rawValue)))
	}
	return values
}

// iniText returns a key or value without its quotes or, if it is unquoted, without its trailing comment.
func iniText(raw string) string {
	raw = strings.TrimSpace(raw)
	var unquoted string
	switch {
	case strings.HasPrefix(raw, `"`) && json.Unmarshal([]byte(raw), &unquoted) == nil:
		return unquoted
	case len(raw) > 1 && raw[0] == '\'' && raw[len(raw)-1] == '\'':
		return raw[1 : len(raw)-1]
	}
	var out strings.Builder
	for i := 0; i < len(raw) && raw[i] != ';' && raw[i] != '#'; i++ {
		if raw[i] == '\\' && i+1 < len(raw) && strings.IndexByte(`\;#`, raw[i+1]) >= 0 {
			i++
		}
		out.WriteByte(raw[i])
	}
	return strings.TrimSpace(out.String())
}
