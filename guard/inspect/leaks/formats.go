// Package leaks finds credentials and personal data in running text.
package leaks

import (
	"bytes"
	"iter"
	"strings"
)

// A Leak is a part of a text that should not travel.
type Leak struct {
	Start, End int
	// What describes it without quoting it.
	What string
	// Sure is false for what only looks random and has a telling name.
	Sure bool
}

// A Detector looks at the text around one of its cues, which is text[start:end].
type Detector func(text []byte, start, end int) (Leak, bool)

// A format is a kind of token that begins in a known way.
type format struct {
	what, prefixes string
	// extra is the characters that its body has beside letters and digits.
	extra    string
	min, max int
}

const long = 4096

var formats = [...]format{
	{"a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", "", 30, long},
	{"a GitHub token", "github_pat_", "_", 40, long},
	{"a GitLab token", "glpat- gldt- glrt- glptt-", "_-", 20, long},
	{"an npm token", "npm_", "", 36, long},
	{"a PyPI token", "pypi-AgE", "_-", 40, long},
	{"an AWS access key", "AKIA ASIA", "", 16, 16},
	{"a Google API key", "AIza", "_-", 35, 35},
	{"a Google token", "ya29. GOCSPX-", "_-.", 24, long},
	{"a model provider's key", "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-", "_-", 20, long},
	{"a model provider's key", "sk- gsk_ xai- pplx- r8_", "", 32, long},
	{"a Stripe key", "sk_live_ rk_live_ sk_test_ rk_test_ whsec_", "", 20, long},
	{"a Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", "-", 20, long},
	{"a Slack webhook", "hooks.slack.com/services/", "/", 40, long},
	{"a Hugging Face token", "hf_", "", 34, long},
	{"a SendGrid key", "SG.", "_-.", 66, 66},
	{"a service's token", "ntn_ sbp_ lin_api_ dop_v1_ shpat_ shpss_ figd_ dapi", "", 32, long},
	{"a service's token", "tvly- sb_secret_ dckr_pat_ hvs. glsa_ sntrys_ ATATT3", "_-", 24, long},
	{"an age key", "AGE-SECRET-KEY-1", "", 58, 58},
}

// Cues lists the terms that announce a credential, each with its detector.
func Cues() iter.Seq2[string, Detector] {
	return func(yield func(string, Detector) bool) {
		for i := range formats {
			for prefix := range strings.FieldsSeq(formats[i].prefixes) {
				if !yield(prefix+"*", formats[i].after(prefix)) {
					return
				}
			}
		}
		for _, group := range [...]struct {
			cues   string
			detect Detector
		}{
			{"private key-,private key block-", privateKey},
			{"eyJ*", webToken},
			{"bearer,authorization basic", authorization},
			{
				"http:,https:,postgres:,postgresql:,mysql:,mongodb:,srv:,redis:,rediss:,amqp:,amqps:,ftp:,smtp:,mssql:",
				urlPassword,
			},
			{
				"*token,*secret,*password,*passwd,*apikey,api key,access key,*accesskey,secret key,*secretkey,*accountkey",
				assignment,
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

func (f *format) after(prefix string) Detector {
	return func(text []byte, start, end int) (Leak, bool) {
		if string(text[start:end]) != prefix {
			return Leak{}, false
		}
		// The start decides, so that a text of nothing but prefixes is not read to its end for each.
		const decisive = 80
		body := run(text[end:], f.extra, min(f.max+1, decisive))
		if len(body) < f.min || isPlaceholder(body) || isLowerCaseName(body, f.extra) {
			return Leak{}, false
		}
		if f.max == long {
			// A full stop after it ends the sentence.
			return Leak{start, end + len(bytes.TrimRight(run(text[end:], f.extra, long), ".")), f.what, true}, true
		}
		// A full stop or a dash may follow a token of a fixed length.
		return Leak{start, end + f.max, f.what, true}, len(body) == f.max || !isAlphanumeric(body[f.max])
	}
}

// run returns the letters, digits and extra characters that a text begins with.
func run(text []byte, extra string, limit int) []byte {
	text = text[:min(len(text), limit)]
	for i, b := range text {
		if !isAlphanumeric(b) && strings.IndexByte(extra, b) < 0 {
			return text[:i]
		}
	}
	return text
}

// isLowerCaseName reports whether a body is like that of sk-or-not-to-be-a-long-name.
func isLowerCaseName(body []byte, separators string) bool {
	return bytes.ContainsAny(body, separators) && len(bytes.Trim(body, "abcdefghijklmnopqrstuvwxyz_-.")) == 0
}

func isAlphanumeric(b byte) bool { return (b|0x20)-'a' < 26 || isDigit(b) }

func isDigit(b byte) bool { return b-'0' < 10 }
