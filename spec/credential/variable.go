package credential

import (
	"strings"
	"unicode"

	"mcpm/spec/lazy"
)

var (
	// credentialVariable matches the upper-case name of a variable that usually holds a credential.
	credentialVariable = lazy.Regexp(`(^|_)(PAT|PASS|AUTH|JWT|DSN|COOKIES?|CREDS?|KEYS?)(_|$)|_PWD$|` +
		`TOKEN(_|$)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)KEY`)
	// settingVariable matches a variable that says where a credential is or how it is used, such as SSH_AUTH_SOCK.
	settingVariable = lazy.Regexp(`_(SOCK|FILE|PATH|DIR|HOME|MODE|TYPE|METHOD|STORE|BACKEND|PROVIDER|HELPER|` +
		`URL|URI|ENDPOINT|HOST|REGION|NAME|LIMIT|COUNT|TTL|ENABLED)$|^GIT_CONFIG_KEY_`)
	// switchValue matches a value that switches something on or off.
	switchValue = lazy.Regexp(`(?i)^([01]|true|false|yes|no|on|off|none|auto|(en|dis)abled?)$`)
	// fileName matches the name of a file with settings or keys.
	fileName = lazy.Regexp(
		`^[\w ./\\@-]+\.(json|ya?ml|toml|hcl|ini|conf|cfg|txt|env|pem|key|crt|p8|p12|pfx|jks|keytab|pub)$`)
)

// InVariable reports whether an environment variable holds a credential, which no server should get by default. If
// value is empty, only the name is considered.
func InVariable(name, value string) bool {
	upper := strings.ToUpper(name)
	// A proxy variable does not count, even with a password, because the server would otherwise have no network.
	if strings.HasSuffix(upper, "_PROXY") || IsSetting(name, value) {
		return false
	}
	return Inline(name, value) != "" || credentialVariable().MatchString(upper) && !settingVariable().MatchString(upper)
}

// IsSetting reports whether a value is a path, a switch, a quantity or a similar setting, even if its name suggests
// a credential.
func IsSetting(name, value string) bool {
	switch {
	case value == "":
		return false
	case switchValue().MatchString(value), isQuantity(name, value), fileName().MatchString(value):
		return true
	case Inline(name, value) != "":
		return false
	case isPath(value), lookupKeyName().MatchString(name) && looksLikeWords(value):
		return true
	}
	isShort := len(value) < minNamedLength && (isNumber(value) || !strings.ContainsFunc(value, unicode.IsDigit))
	return isShort && !hasSensitiveEnding(name)
}
