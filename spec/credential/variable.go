package credential

import (
	"strings"
	"unicode"
)

var (
	credentialVariable = pattern(`(^|_)(PAT|PASS|AUTH|JWT|DSN|COOKIES?|CREDS?|KEYS?)(_|$)|_PWD$|` +
		`TOKEN(_|$)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)KEY`)
	// settingVariable says where a credential is or how it is used, as SSH_AUTH_SOCK and AUTH_MODE do.
	settingVariable = pattern(`_(SOCK|FILE|PATH|DIR|HOME|MODE|TYPE|METHOD|STORE|BACKEND|PROVIDER|HELPER|` +
		`URL|URI|ENDPOINT|HOST|REGION|NAME|LIMIT|COUNT|TTL|ENABLED)$|^GIT_CONFIG_KEY_`)
	switchValue = pattern(`(?i)^([01]|true|false|yes|no|on|off|none|auto|(en|dis)abled?)$`)
	fileName    = pattern(
		`^[\w ./\\@-]+\.(json|ya?ml|toml|hcl|ini|conf|cfg|txt|env|pem|key|crt|p8|p12|pfx|jks|keytab|pub)$`)
)

// InVariable reports whether a variable of the user's environment holds a
// credential, which no server gets unasked. With no value, the name decides.
func InVariable(name, value string) bool {
	upper := strings.ToUpper(name)
	// Without the proxy's sign-in, a server has no network.
	if strings.HasSuffix(upper, "_PROXY") || IsSetting(name, value) {
		return false
	}
	return Inline(name, value) != "" || credentialVariable().MatchString(upper) && !settingVariable().MatchString(upper)
}

// IsSetting reports whether a value is a path, a switch, a quantity or the like, even if its name speaks of
// credentials.
func IsSetting(name, value string) bool {
	switch {
	case value == "":
		return false
	case switchValue().MatchString(value), isQuantity(name, value), fileName().MatchString(value):
		return true
	case Inline(name, value) != "":
		return false
	case isPath(value), lookupKeyName().MatchString(name) && isWords(value):
		return true
	}
	isShort := len(value) < minNamedLength && (isNumber(value) || !strings.ContainsFunc(value, unicode.IsDigit))
	return isShort && !hasSensitiveEnding(name)
}
