package credential

import (
	"regexp"
	"strings"
	"sync"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const passwordWords = `passw(or[dt]|d)|passphrase|passcode|mnemonic|(seed|recovery)[_-]?phrase|redis(cli)?[_-]?auth`

// What a name says of its value, from the surest sign of a credential to the surest sign of a setting.
var (
	passwordName = pattern(`(?i)(` + passwordWords + `|(^|[^a-z])(pass|pw|psw|pat|senha)|[^a-z]pwd|^(?-i:[Pp]wd))$`)
	// A name such as STRIPE_KEY says less than API_KEY does, so the value must look the part.
	suggestiveName = pattern(`(?i)(key|secret[_-]?id|api[_-]?hash|service[_-]?role|` +
		`(key|auth|authorization|token)[_-]?header|(^|[^a-z])(auth|sig|jwt|bearer))$`)
	// One such as API_KEY_SEARCH says less again.
	mentioningName = pattern(`(?i)(^|[^a-z])((api)?key|token|secret|password|credential)s?([^a-z]|$)`)
	// guardedName has a word that is seldom used but for credentials.
	guardedName = pattern(`(?i)` + passwordWords +
		`|secret|token([^si]|$)|credential|cookie|sess(ion)?[_-]?id|sessdata|` +
		`^-*key$|(api|access|private|licen[sc]e)[_-]?key|(^|[^a-z])(auth|pass|pw|pwd|pin|pk|sid|session)([^a-z]|$)`)
	// phraseName may be given a password that is made of words.
	phraseName = pattern(`(?i)secret([^s]|$)|(^|[^a-z])(auth|pin)$`)
	pinName    = pattern(`(?i)(^|[^a-z])pin$`)
	// hintingName may be given a key, whatever it ends in.
	hintingName = pattern(`(?i)key|app[_-]?id$|^id$`)
	// describingName is given something about a credential, or about anything else.
	describingName = pattern(`(?i)(ids?|name|file|path|dir|folder|prefix|alias|vault|header|address|model|` +
		`commit|sha\d*|hash|digest|checksum|fingerprint|version|revision|(^|[^a-z])(rev|ref|tag|branch))$`)
	// settingName is given what a server's results are likely to repeat, and what opens nothing.
	settingName = pattern(`(?i)(user|email|host|port|region|zone|profile|project|tenant|account|org(anization)?|team|` +
		`workspace|repo(sitory)?|owner|bucket|database|(^|[^a-z])db|schema|cluster|context|namespace|index|collection|` +
		`channel|domain|instance|warehouse|role|device|image|mode|type|method|level|format|lang(uage)?|locale|encoding|` +
		`from|with|package|python|platform|page|sheet|document|board|calendar|table|dataset|queue|topic|env(ironment)?|` +
		`symbol|filter|subscription|deployment|engine|tool|` +
		`policy|provider|backend|store|strategy|scheme|scope|algorithm|issuer|audience|realm|field|command|cmd|helper)s?$`)
	// passwordMention is a setting's name only if it ends as aboutPassword does: DB_PASSWORD_REPORTS is given a password.
	passwordMention = pattern(`(?i)` + passwordWords)
	aboutPassword   = pattern(`(?i)(mode|type|method|format|encoding|policy|provider|backend|store|scheme|algorithm|field|` +
		`command|cmd|helper|env)$`)
	// lookupKeyName is a key by which something is found, and not one that opens it.
	lookupKeyName = pattern(`(?i)(project|cache|sort|partition|primary|foreign|hash|range|row|space|issue|board|team|` +
		`repo|org(anization)?|component|object|s3|routing|idempotency|group|flag|config|state|index)[_-]?keys?$`)
	quantityName = pattern(
		`(?i)(^|[^a-z])(max|min|num)|limit|budget|count([^a-z]|$)|length|size|ttl|timeout|expir|(^|[^a-z])per[^a-z]`)
	// qualifier tells one of several credentials of a kind from the others, as in DB_PASSWORD_PROD.
	qualifier = pattern(`(?i)([_-]?\d+|[_-](prod(uction)?|dev(elopment)?|stag(e|ing)|test|qa|uat|local|live|sandbox|` +
		`r[ow]|read(_?only)?|write|admin|root|main|primary|secondary|replica|old|new|backup|work|personal|value))+$`)
)

// Named reports whether a name is one that credentials are given.
func Named(name string) bool {
	const sample = "a1b2c3d4e5f6g7h8"
	return inline(name, sample) != "" || loginName().MatchString(name) || connectionName().MatchString(name)
}

func namesPassword(name string) bool {
	return passwordName().MatchString(qualifier().ReplaceAllString(name, ""))
}

func namesSetting(name string) bool {
	if passwordMention().MatchString(name) {
		return describingName().MatchString(name) || aboutPassword().MatchString(name)
	}
	return describingName().MatchString(name) || settingName().MatchString(name)
}

// isQuantity is for a number under a name such as MAX_TOKEN.
func isQuantity(name, value string) bool { return isNumber(value) && quantityName().MatchString(name) }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

const wordSeparators = "_-.:/,#"

var wordOrNumber = pattern(`^(([A-Z]?[a-z]{2,14})+|[A-Z]{2,14}|[A-Za-z]|[a-z]{1,12}\d[a-z]{1,12})?\d{0,4}$`)

// isWords reports whether a value is made as people make names, as acme_web-frontend2 is.
func isWords(value string) bool {
	const longestWord = 20
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(wordSeparators, r) }) {
		if len(part) > longestWord || !wordOrNumber().MatchString(part) {
			return false
		}
	}
	return true
}
