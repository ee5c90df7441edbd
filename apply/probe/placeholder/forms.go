package placeholder

import (
	"slices"
	"strings"

	"mcpm/spec/lazy"
)

// Form is the general shape of a value.
type Form int

// These are the forms. Token is the form of any value that has no other.
const (
	Token Form = iota
	URL
	Host
	Port
	Email
	Path
	JSON
	UUID
)

// formWords maps the words in a value's name to the form that they suggest.
var formWords = map[string]Form{
	"token": Token, "key": Token, "apikey": Token, "secret": Token, "password": Token, "pass": Token, "pat": Token,
	"url": URL, "uri": URL, "dsn": URL, "endpoint": URL, "connection": URL, "conn": URL, "webhook": URL,
	"host": Host, "hostname": Host, "domain": Host,
	"port":  Port,
	"email": Email,
	"path":  Path, "file": Path,
	"json": JSON, "headers": JSON,
	"uuid": UUID, "guid": UUID, "tenant": UUID, "subscription": UUID,
}

// Form returns the form that the value's names suggest or, if they suggest none, its description.
func (r Request) Form() Form {
	for _, name := range r.Names {
		if name == "GOOGLE_APPLICATION_CREDENTIALS" {
			return Path
		}
		// The last word decides: TOKEN_URL is a URL, and WEBHOOK_SECRET is not.
		for _, word := range slices.Backward(words(name)) {
			if form, known := formWords[word]; known {
				return form
			}
		}
	}
	if databaseScheme(r.Description) != "" {
		return URL
	}
	for _, word := range words(r.Description) {
		if form, known := formWords[word]; known {
			return form
		}
	}
	if strings.Contains(strings.ToLower(r.Complaint), "invalid url") || databaseScheme(r.Complaint) != "" {
		return URL
	}
	return Token
}

var wordPattern = lazy.Regexp(`[A-Z]?[a-z0-9]+|[A-Z0-9]+`)

// words splits names and sentences into lower-case words. It also splits a name such as apiUrl.
func words(texts ...string) []string {
	all := wordPattern().FindAllString(strings.Join(texts, " "), -1)
	for i, word := range all {
		all[i] = strings.ToLower(word)
	}
	return all
}

// databaseWords mark a URL as a connection string.
var databaseWords = []string{"database", "db", "dsn", "connection", "conn"}

// databaseSchemes maps the name of a service to the scheme of its connection strings.
var databaseSchemes = map[string]string{
	"postgres": "postgresql", "postgresql": "postgresql", "pg": "postgresql", "mysql": "mysql", "mariadb": "mysql",
	"mongo": "mongodb", "mongodb": "mongodb", "mdb": "mongodb", "redis": "redis", "valkey": "redis",
	"mssql": "sqlserver", "sqlserver": "sqlserver", "neo4j": "neo4j", "amqp": "amqp", "rabbitmq": "amqp",
	"nats": "nats", "mqtt": "mqtt", "sentry": "https",
}

// These are lengths of a token after its prefix.
const (
	defaultLength = 40
	minLength     = 8
	maxLength     = 256
)

type tokenFormat struct {
	// words identifies the token, as in "github token". The words must all be in the value's names, except that the first
	// may be in the server's name instead.
	words  string
	prefix string
	length int
	// isWebToken is true if a JSON Web Token follows the prefix.
	isWebToken bool
}

// slackIDs stands for the two numeric ids that follow the prefix of a Slack token.
const slackIDs = "1000000000-1000000000-"

// tokenFormats lists the tokens that services issue with a fixed prefix or length. The first that fits is used.
var tokenFormats = []tokenFormat{
	{words: "jwt", isWebToken: true},
	{words: "airtable", prefix: "pat00000000000000.", length: 64},
	{words: "anthropic", prefix: "sk-ant-api03-", length: 95},
	{words: "apify", prefix: "apify_api_", length: 36},
	{words: "aws id", prefix: "AKIA", length: 16},
	{words: "context7", prefix: "ctx7sk-", length: 36},
	{words: "datadog api", length: 32},
	{words: "digitalocean", prefix: "dop_v1_", length: 64},
	{words: "figma", prefix: "figd_", length: 40},
	{words: "firecrawl", prefix: "fc-", length: 32},
	{words: "gemini key", prefix: "AIza", length: 35},
	{words: "github token", prefix: "ghp_", length: 36},
	{words: "gitlab token", prefix: "glpat-", length: 20},
	{words: "google key", prefix: "AIza", length: 35},
	{words: "grafana", prefix: "glsa_", length: 41},
	{words: "hf", prefix: "hf_", length: 34},
	{words: "hubspot", prefix: "pat-na1-", length: 36},
	{words: "linear", prefix: "lin_api_", length: 40},
	{words: "mapbox", prefix: "pk.", length: 40},
	{words: "notion", prefix: "ntn_", length: 46},
	{words: "openrouter", prefix: "sk-or-v1-", length: 64},
	{words: "openai", prefix: "sk-", length: 48},
	{words: "perplexity", prefix: "pplx-", length: 48},
	{words: "resend", prefix: "re_", length: 32},
	{words: "sendgrid", prefix: "SG.", length: 66},
	{words: "sentry", prefix: "sntryu_", length: 64},
	{words: "shopify token", prefix: "shpat_", length: 32},
	{words: "slack team", prefix: "T", length: 10},
	{words: "slack xoxp", prefix: "xoxp-" + slackIDs, length: 32},
	{words: "slack xoxc", prefix: "xoxc-" + slackIDs, length: 32},
	{words: "slack xoxd", prefix: "xoxd-", length: 64},
	{words: "slack user", prefix: "xoxp-" + slackIDs, length: 32},
	{words: "slack app", prefix: "xapp-1-", length: 64},
	{words: "slack token", prefix: "xoxb-" + slackIDs, length: 24},
	{words: "stripe account", prefix: "acct_", length: 16},
	{words: "stripe", prefix: "sk_test_", length: 32},
	{words: "supabase token", prefix: "sbp_", length: 40},
	{words: "supabase key", isWebToken: true},
	{words: "tavily", prefix: "tvly-", length: 32},
	{words: "twilio secret", length: 32},
	{words: "twilio key", prefix: "SK", length: 32},
	{words: "twilio sid", prefix: "AC", length: 32},
	{words: "twilio", length: 32},
}

// knownFormat returns the format of the service that the words of a value's names, or else of its server's name,
// mention.
func knownFormat(names, server []string) tokenFormat {
	// The value's own names come first, because a server may also take the key of another service.
	for _, services := range [][]string{names, server} {
		for _, format := range tokenFormats {
			formatWords := strings.Fields(format.words)
			isMissing := func(word string) bool { return !slices.Contains(names, word) }
			if slices.Contains(services, formatWords[0]) && !slices.ContainsFunc(formatWords[1:], isMissing) {
				return format
			}
		}
	}
	return tokenFormat{length: defaultLength}
}
