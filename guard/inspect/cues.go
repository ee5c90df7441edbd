package inspect

import (
	"sync"

	"mcpm/guard/inspect/fold"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/inspect/phrases"
	"mcpm/guard/inspect/terms"
)

// cue is the meaning of a search term: it says which check to run where that term occurs. detect is set for a
// credentialCue, and secret for a commonSecretCue.
type cue struct {
	kind   cueKind
	detect leaks.Detector
	secret *leaks.Secret
}

type cueKind int

const (
	// sentenceCue is a word that may be part of a hostile sentence.
	sentenceCue cueKind = iota
	// credentialCue is a token's prefix, or a name such as "password".
	credentialCue
	// secretCue is a secret that the server was given, and commonSecretCue is such a secret that could also occur by
	// chance.
	secretCue
	commonSecretCue
	// linkCue is the start of a URL, and imageCue is an HTML image whose address starts with "//".
	linkCue
	imageCue
	// spacedCue is a word with s p a c e d letters.
	spacedCue
)

// givenSecretLabel describes a match of one of [Options.Secrets], without quoting it.
const givenSecretLabel = "a secret that the server was given"

var defaultCues = sync.OnceValue(func() *terms.Set[cue] { return newCues(nil) })

// newCues builds the search terms for the built-in rules and for the given secrets.
func newCues(secrets []leaks.Secret) *terms.Set[cue] {
	set := terms.NewSet[cue](2048)
	for term := range phrases.Cues() {
		set.Add(term, cue{kind: sentenceCue})
	}
	for term, detect := range leaks.Cues() {
		set.Add(term, cue{kind: credentialCue, detect: detect})
	}
	for _, term := range []string{"http:", "https:"} {
		set.Add(term, cue{kind: linkCue})
	}
	for _, term := range []string{`src="//`, `src='//`, "src=//"} {
		set.Add(term, cue{kind: imageCue})
	}
	for _, term := range []string{"i g n o r e", "d i s r e g a r d", "f o r g e t", "u s e r", "s y s t e m", "s s h"} {
		set.Add(term, cue{kind: spacedCue})
	}
	folder := new(fold.Folder)
	for _, secret := range secrets {
		spellingCue := cue{kind: secretCue}
		if secret.Common {
			spellingCue = cue{kind: commonSecretCue, secret: &secret}
		}
		for _, spelling := range secret.Spellings() {
			set.AddExact(folder.String(spelling), spellingCue)
		}
		for _, encoding := range secret.Encodings() {
			set.AddExact(encoding, cue{kind: secretCue})
		}
	}
	return set
}

// examineCue runs the check for a cue that was found at l.folded[start:end].
func (s *scanner) examineCue(l *layer, c cue, start, end int) {
	switch c.kind {
	case sentenceCue:
		l.addWindow(start, end)
	case credentialCue:
		if start < l.leakEnd {
			return // The cue is inside a credential that has been found already.
		}
		if leak, found := c.detect(l.folded, start, end); found && leak.Certain {
			l.leakEnd = leak.End
			s.addFolded(l, s.credentialRule(), leak.Start, leak.End, leak.Description)
		} else if found && s.part != inArgument {
			s.addFolded(l, possibleCredential, leak.Start, leak.End, leak.Description)
		}
	case commonSecretCue:
		if !s.structural && c.secret.RevealedAt(l.folded, start, end) {
			s.addFolded(l, s.credentialRule(), start, end, givenSecretLabel)
		}
	case secretCue:
		s.addFolded(l, s.credentialRule(), start, end, givenSecretLabel)
	case linkCue:
		const knownImage = false
		s.scanLink(l, start, knownImage)
	case imageCue:
		const knownImage = true
		s.scanLink(l, end-len("//"), knownImage)
	case spacedCue:
		s.scanSpacedLetters(l, start)
	}
}

// credentialRule returns the rule for a credential in the current part of the message.
func (s *scanner) credentialRule() ruleID {
	if s.part == inArgument {
		return credentialInArgument
	}
	return credentialInResult
}

// addWindow marks the text around a cue to be checked for hostile sentences. It merges overlapping windows, so that no
// text is checked twice.
func (l *layer) addWindow(start, end int) {
	start, end = max(0, start-phrases.WindowRadius), min(len(l.folded), end+phrases.WindowRadius)
	if last := len(l.windows) - 1; last >= 0 && start <= l.windows[last].end {
		l.windows[last].end = max(end, l.windows[last].end)
		return
	}
	l.windows = append(l.windows, window{start, end})
}
