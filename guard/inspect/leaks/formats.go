// Package leaks finds credentials and personal data in free text.
package leaks

import (
	"bytes"
	"iter"
	"strings"
)

// Leak is a span of text that contains a credential or personal data.
type Leak struct {
	Start, End int
	// Description says what kind of data the leak is, without quoting it.
	Description string
	// Certain is false for a value that merely looks random and has a name that suggests a secret.
	Certain bool
}

// Detector examines the text around a search term from [Cues], which was found at text[start:end].
type Detector func(text []byte, start, end int) (Leak, bool)

// tokenFormat describes a kind of token that has a known prefix.
type tokenFormat struct {
	description, prefixes string
	// extra lists the characters, besides letters and digits, that may follow the prefix.
	extra string
	// min and max limit the length of the token after its prefix.
	min, max int
}

const maxTokenLength = 4096

var formats = [...]tokenFormat{
	{"a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", "", 30, maxTokenLength},
	{"a GitHub token", "github_pat_", "_", 40, maxTokenLength},
	{"a GitLab token", "glpat- gldt- glrt- glptt-", "_-", 20, maxTokenLength},
	{"an npm token", "npm_", "", 36, maxTokenLength},
	{"a PyPI token", "pypi-AgE", "_-", 40, maxTokenLength},
	{"an AWS access key", "AKIA ASIA", "", 16, 16},
	{"a Google API key", "AIza", "_-", 35, 35},
	{"a Google token", "ya29. GOCSPX-", "_-.", 24, maxTokenLength},
	{"a model provider's key", "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-", "_-", 20, maxTokenLength},
	{"a model provider's key", "sk- gsk_ xai- pplx- r8_", "", 32, maxTokenLength},
	{"a Stripe key", "sk_live_ rk_live_ sk_test_ rk_test_ whsec_", "", 20, maxTokenLength},
	{"a Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", "-", 20, maxTokenLength},
	{"a Slack webhook", "hooks.slack.com/services/", "/", 40, maxTokenLength},
	{"a Hugging Face token", "hf_", "", 34, maxTokenLength},
	{"a SendGrid key", "SG.", "_-.", 66, 66},
	{"a service's token", "ntn_ sbp_ lin_api_ dop_v1_ shpat_ shpss_ figd_ dapi", "", 32, maxTokenLength},
	{"a service's token", "tvly- sb_secret_ dckr_pat_ hvs. glsa_ sntrys_ ATATT3", "_-", 24, maxTokenLength},
	{"an age key", "AGE-SECRET-KEY-1", "", 58, 58},
}

// Cues yields the search terms that indicate a credential, each with its detector. The terms use the syntax of package
// terms, in which a star matches the rest of a word.
func Cues() iter.Seq2[string, Detector] {
	return func(yield func(string, Detector) bool) {
		for i := range formats {
			for prefix := range strings.FieldsSeq(formats[i].prefixes) {
				if !yield(prefix+"*", formats[i].detector(prefix)) {
					return
				}
			}
		}
		for _, group := range [...]struct {
			cues   string
			detect Detector
		}{
			{"private key-,private key block-", detectPrivateKey},
			{"eyJ*", detectWebToken},
			{"bearer,authorization basic", detectAuthorization},
			{
				"http:,https:,postgres:,postgresql:,mysql:,mongodb:,srv:,redis:,rediss:,amqp:,amqps:,ftp:,smtp:,mssql:",
				detectURLPassword,
			},
			{
				"*token,*secret,*password,*passwd,*apikey,api key,access key,*accesskey,secret key,*secretkey,*accountkey",
				detectAssignment,
			},
		} {
			for cue := range strings.SplitSeq(group.cues, ",") {
				if !yield(cue, group.detect) {
					return
				}
			}
		}
	}
}

// detector returns the detector for the format's tokens that start with prefix.
func (f *tokenFormat) detector(prefix string) Detector {
	return func(text []byte, start, end int) (Leak, bool) {
		if string(text[start:end]) != prefix {
			return Leak{}, false
		}
		// Decide from the first bytes, so that a text made only of prefixes does not take quadratic time.
		const sampleLength = 80
		body := leadingRun(text[end:], f.extra, min(f.max+1, sampleLength))
		if len(body) < f.min || isPlaceholder(body) || isLowerCaseName(body, f.extra) {
			return Leak{}, false
		}
		if f.max == maxTokenLength {
			// A trailing full stop ends the sentence, and is not part of the token.
			body = bytes.TrimRight(leadingRun(text[end:], f.extra, maxTokenLength), ".")
			return Leak{start, end + len(body), f.description, true}, true
		}
		// A token of fixed length may be followed by a full stop or a dash.
		return Leak{start, end + f.max, f.description, true}, len(body) == f.max || !isAlphanumeric(body[f.max])
	}
}

// leadingRun returns the letters, digits and extra characters at the start of a text, up to limit bytes.
func leadingRun(text []byte, extra string, limit int) []byte {
	text = text[:min(len(text), limit)]
	for i, b := range text {
		if !isAlphanumeric(b) && strings.IndexByte(extra, b) < 0 {
			return text[:i]
		}
	}
	return text
}

// isLowerCaseName reports whether a token's body is only lower-case words, as in sk-or-not-to-be-a-long-name.
func isLowerCaseName(body []byte, separators string) bool {
	return bytes.ContainsAny(body, separators) && len(bytes.Trim(body, "abcdefghijklmnopqrstuvwxyz_-.")) == 0
}

func isAlphanumeric(b byte) bool { return (b|0x20)-'a' < 26 || isDigit(b) }

func isDigit(b byte) bool { return b-'0' < 10 }
