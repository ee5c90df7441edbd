package credential

import (
	"strings"

	"mcpm/spec/lazy"
)

// passwordWords is a pattern for the words that mean a password wherever they appear in a name.
const passwordWords = `passw(or[dt]|d)|passphrase|passcode|mnemonic|(seed|recovery)[_-]?phrase|redis(cli)?[_-]?auth`

// These patterns classify the names of variables, options and headers.
var (
	// passwordName matches a name that ends in a word for a password. PWD alone is the working folder, so it does not
	// match.
	passwordName = lazy.Regexp(`(?i)(` + passwordWords + `|(^|[^a-z])(pass|pw|psw|pat|senha)|[^a-z]pwd|^(?-i:[Pp]wd))$`)
	// suggestiveName matches a name such as STRIPE_KEY, which is a weaker sign than API_KEY. The value must look random.
	suggestiveName = lazy.Regexp(`(?i)(key|secret[_-]?id|api[_-]?hash|service[_-]?role|` +
		`(key|auth|authorization|token)[_-]?header|(^|[^a-z])(auth|sig|jwt|bearer))$`)
	// weakHintName matches a name such as API_KEY_SEARCH, which is a weaker sign than suggestiveName.
	weakHintName = lazy.Regexp(`(?i)(^|[^a-z])((api)?key|token|secret|password|credential)s?([^a-z]|$)`)
	// sensitiveWordName matches a name with a word that is rarely used for anything but credentials.
	sensitiveWordName = lazy.Regexp(`(?i)` + passwordWords +
		`|secret|token([^si]|$)|credential|cookie|sess(ion)?[_-]?id|sessdata|` +
		`^-*key$|(api|access|private|licen[sc]e)[_-]?key|(^|[^a-z])(auth|pass|pw|pwd|pin|pk|sid|session)([^a-z]|$)`)
	// phraseName matches a name whose value may be a password made of words.
	phraseName = lazy.Regexp(`(?i)secret([^s]|$)|(^|[^a-z])(auth|pin)$`)
	// pinName matches the name of a numeric password.
	pinName = lazy.Regexp(`(?i)(^|[^a-z])pin$`)
	// keyHintName matches a name whose value may be a key, even if the name ends like that of a setting.
	keyHintName = lazy.Regexp(`(?i)key|app[_-]?id$|^id$`)
	// describingName matches a name whose value describes something, such as a credential's ID or file.
	describingName = lazy.Regexp(`(?i)(ids?|name|file|path|dir|folder|prefix|alias|vault|header|address|model|` +
		`commit|sha\d*|hash|digest|checksum|fingerprint|version|revision|(^|[^a-z])(rev|ref|tag|branch))$`)
	// settingName matches a name whose value gives no access, and is likely to appear in a server's results.
	settingName = lazy.Regexp(`(?i)(user|email|host|port|region|zone|profile|project|tenant|account|org(anization)?|` +
		`team|workspace|repo(sitory)?|owner|bucket|database|(^|[^a-z])db|schema|cluster|context|namespace|` +
		`index|collection|` +
		`channel|domain|instance|warehouse|role|device|image|mode|type|method|level|format|lang(uage)?|locale|encoding|` +
		`from|with|package|python|platform|page|sheet|document|board|calendar|table|dataset|queue|topic|env(ironment)?|` +
		`symbol|filter|subscription|deployment|engine|tool|` +
		`policy|provider|backend|store|strategy|scheme|scope|algorithm|issuer|audience|realm|field|command|cmd|helper)s?$`)
	// passwordMention matches a name that mentions a password. Such a name is a setting only if it also matches
	// aboutPassword, so DB_PASSWORD_REPORTS holds a password.
	passwordMention = lazy.Regexp(`(?i)` + passwordWords)
	// aboutPassword matches the ending of a name such as PASSWORD_POLICY.
	aboutPassword = lazy.Regexp(`(?i)(mode|type|method|format|encoding|policy|provider|backend|store|scheme|` +
		`algorithm|field|command|cmd|helper|env)$`)
	// lookupKeyName matches a key that identifies something rather than unlocking it.
	lookupKeyName = lazy.Regexp(`(?i)(project|cache|sort|partition|primary|foreign|hash|range|row|space|issue|board|` +
		`team|repo|org(anization)?|component|object|s3|routing|idempotency|group|flag|config|state|index)[_-]?keys?$`)
	// quantityName matches the name of an amount, such as MAX_TOKENS.
	quantityName = lazy.Regexp(
		`(?i)(^|[^a-z])(max|min|num)|limit|budget|count([^a-z]|$)|length|size|ttl|timeout|expir|(^|[^a-z])per[^a-z]`)
	// qualifier matches a suffix that distinguishes several credentials of one kind, as in DB_PASSWORD_PROD.
	qualifier = lazy.Regexp(`(?i)([_-]?\d+|[_-](prod(uction)?|dev(elopment)?|stag(e|ing)|test|qa|uat|local|live|` +
		`sandbox|r[ow]|read(_?only)?|write|admin|root|main|primary|secondary|replica|old|new|backup|` +
		`work|personal|value))+$`)
)

// IsCredentialName reports whether name is a typical name for a credential.
func IsCredentialName(name string) bool {
	// A name is typical if it makes an arbitrary random value count as a credential.
	const sample = "a1b2c3d4e5f6g7h8"
	return inPair(name, sample) != "" || loginName().MatchString(name) || connectionName().MatchString(name)
}

func namesPassword(name string) bool {
	return passwordName().MatchString(qualifier().ReplaceAllString(name, ""))
}

// namesSetting reports whether a name, by its ending, is that of a setting rather than a credential.
func namesSetting(name string) bool {
	if passwordMention().MatchString(name) {
		return describingName().MatchString(name) || aboutPassword().MatchString(name)
	}
	return describingName().MatchString(name) || settingName().MatchString(name)
}

// isQuantity reports whether value is a number under a name such as MAX_TOKEN.
func isQuantity(name, value string) bool { return isNumber(value) && quantityName().MatchString(name) }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

const wordSeparators = "_-.:/,#"

// wordOrNumber matches a word in lower, upper or camel case, or one with a digit inside such as k8s. Up to four digits
// may follow it, or stand alone.
var wordOrNumber = lazy.Regexp(`^(([A-Z]?[a-z]{2,14})+|[A-Z]{2,14}|[A-Za-z]|[a-z]{1,12}\d[a-z]{1,12})?\d{0,4}$`)

// looksLikeWords reports whether a value looks like a name that a person chose, such as acme_web-frontend2.
func looksLikeWords(value string) bool {
	const longestWord = 20
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(wordSeparators, r) }) {
		if len(part) > longestWord || !wordOrNumber().MatchString(part) {
			return false
		}
	}
	return true
}
