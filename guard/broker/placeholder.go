package broker

import (
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"strings"

	"mcpm/spec/lazy"
)

// minInvented is the minimum number of random characters in a placeholder, so that no header contains one by chance.
const minInvented = 16

var (
	// vendorPrefix matches the start that all of a vendor's tokens share.
	vendorPrefix = lazy.Regexp(`^(?:(?i:bearer|token|basic) )?(?:gh[pousr]_|github_pat_|gl[a-z]{2,4}-|xox[a-z]-|` +
		`xapp-\d-|[srp]k_(?:live|test)_|sk-(?:ant-[a-z]{3,5}\d\d-|proj-|svcacct-|or-v1-)?|pat-[a-z]{2}\d-|ctx7sk-|` +
		`tvly-(?:dev-|prod-)?|lin_api_|apify_api_|do[opr]_v1_|sct_r[ow]_|CCIPAT_|ATATT|AIza|SG\.|ya29\.)?`)
	// wordPrefix matches a token of another vendor: a short word, and then enough characters to be the secret part.
	wordPrefix = lazy.Regexp(`^([a-z]{2,6}[_-])[A-Za-z0-9]{20}`)
	uuid       = lazy.Regexp(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// webToken matches the three parts of a JSON Web Token.
	webToken = lazy.Regexp(`^(eyJ[\w-]+\.)(eyJ[\w-]{16,})(\.[\w-]+)$`)
)

const (
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// separators stay where the value has them. Any other punctuation is a part of the secret.
	separators = "-_.:= "
)

// alphabets lists the alphabets that tokens use, narrowest first.
var alphabets = []string{
	digits, digits + lower[:6], digits + upper[:6], digits + lower, digits + upper, digits + lower + upper,
}

// placeholderFor returns a text that passes a server's check of a token's form. It has the value's vendor prefix,
// length, separators and alphabet. Nothing else about the value goes into it. The same seed gives the same random
// characters.
func placeholderFor(value, seed string) string {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
	prefix := vendorPrefix().FindString(value)
	if match := wordPrefix().FindStringSubmatch(value); prefix == "" && match != nil {
		prefix = match[1]
	}
	rest := value[len(prefix):]
	if parts := webToken().FindStringSubmatch(rest); parts != nil {
		// The first part names only the algorithm. A server may parse the second, so that must be JSON.
		const frame = `{"sub":""}`
		size := base64.RawURLEncoding.DecodedLen(len(parts[2])) - len(frame)
		claims := `{"sub":"` + invent(strings.Repeat("z", size), random) + `"}`
		return prefix + parts[1] + base64.RawURLEncoding.EncodeToString([]byte(claims)) + invent(parts[3], random)
	}
	invented := []byte(invent(rest+strings.Repeat("0", max(minInvented-len(rest), 0)), random))
	if at := uuid().FindStringIndex(rest); at != nil {
		// A UUID must keep a valid version and variant.
		const versionAt, variantAt = 14, 19
		invented[at[0]+versionAt], invented[at[0]+variantAt] = '4', '8'
	}
	return prefix + string(invented)
}

// invent returns random characters in the shape of a text.
func invent(shape string, random *rand.Rand) string {
	var invented []byte
	for shape != "" {
		end := strings.IndexAny(shape+separators, separators) // It is len(shape) if no separator is left.
		alphabet := alphabetOf(shape[:end])
		for range end {
			invented = append(invented, alphabet[random.IntN(len(alphabet))])
		}
		next := min(end+1, len(shape))
		invented, shape = append(invented, shape[end:next]...), shape[next:]
	}
	return string(invented)
}

// alphabetOf returns the narrowest alphabet that a text fits.
func alphabetOf(text string) string {
	for _, alphabet := range alphabets {
		if strings.Trim(text, alphabet) == "" {
			return alphabet
		}
	}
	return alphabets[len(alphabets)-1]
}
