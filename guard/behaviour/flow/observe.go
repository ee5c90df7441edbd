package flow

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"mcpm/guard/behaviour/flow/memory"
	"mcpm/guard/behaviour/flow/prints"
	"mcpm/guard/frame"
)

// TextOf returns the text of a result or an error as a model reads it, one string to a line, without binary data.
func TextOf(result frame.Value, index frame.Index) (text []byte) {
	var structured [1]frame.Value
	index.Pick(result, []string{"structuredContent"}, structured[:])
	index.Walk(result, func(path frame.Path, value frame.Value, isKey bool) bool {
		if isKey || !isForModel(path) {
			return true
		}
		if decoded, isIndexed := index.Text(value); isIndexed {
			text = append(slices.Grow(text, len(decoded)+1), decoded...)
		} else {
			text = value.AppendText(slices.Grow(text, len(value)))
		}
		text = append(text, '\n')
		return true
	})
	// Many servers give the same text twice.
	for _, member := range structured[0].Members() {
		if member.Kind() != frame.String || !bytes.Contains(text, member.AppendText(nil)) {
			return append(text, structured[0]...)
		}
	}
	return text
}

// isForModel is false for the strings that describe or encode a part of a result, and for its structured form.
func isForModel(path frame.Path) bool {
	if len(path) == 0 {
		return true
	}
	first, last := path[0].Key, path[len(path)-1].Key
	isPart := first.Is("content") || first.Is("contents")
	return !first.Is("structuredContent") && !first.Is("_meta") && !last.Is("base64") &&
		(!isPart || !last.Is("type") && !last.Is("mimeType") && !last.Is("data") && !last.Is("blob"))
}

// maxConfirmation is the most words that the result of a write may add to its arguments and still only confirm it.
const maxConfirmation = 8

// Observe remembers the result of a call that has run. It retains text, so the caller must not change it.
func (s *Session) Observe(call *Call, text []byte) {
	expected := call.result
	if call.content != nil {
		call.dropArguments() // A hook has checked the call in another process.
	}
	if expected.isPage {
		s.followPage(call, &expected, text)
	}
	// A mere confirmation is never untrusted. It is private only if it is long enough to show a part of a file.
	if expected.mayOnlyConfirm && len(text) < maxInline && countWords(text) <= expected.argumentWords+maxConfirmation {
		expected.isUntrusted = false
		expected.isPrivate = expected.isPrivate && expected.files != nil && countWords(text) > maxConfirmation
	}
	if !expected.isUntrusted && !expected.isPrivate && call.ID == "" {
		return
	}
	s.use(func(m projectMemory) {
		if call.ID != "" {
			m.approveAsked(call)
		}
		if m.completeExpectation(&expected); !expected.isUntrusted && !expected.isPrivate || len(text) == 0 {
			return
		}
		number := m.addResult(call, expected, text)
		s.runNowOrInBackground(m, len(text), func() { m.addText(number, expected, text, call.keptArguments) })
	})
}

// approveAsked approves the destinations that the client has asked about before it ran a call.
func (m projectMemory) approveAsked(call *Call) {
	approve := func(place string) {
		if m.HasFact(m.Key.Name(factAsked, call.ID+" "+place)) {
			m.AddFact(m.Key.Name(factApproved, place))
		}
	}
	for _, sent := range call.sends {
		approve(sent.place)
	}
	for _, address := range call.links {
		approve(webDestination(address).place)
	}
}

// countWords estimates the words in the first maxInline bytes of a text, by counting the spaces between letters.
func countWords(text []byte) (count int) {
	for i := 1; i+1 < min(len(text), maxInline); i++ {
		if text[i] == ' ' && text[i-1] >= 'A' && text[i+1] >= 'A' {
			count++
		}
	}
	return count
}

// followPage notes where a browser is after a call. A page can fake the line that gives its address, so it counts as
// local only if every such line says so.
func (s *Session) followPage(call *Call, expected *expectation, text []byte) {
	for _, sent := range call.sends {
		if sent.url != "" {
			s.page = sent.url
		}
	}
	for i, rest := range bytes.Split(text, []byte("Page URL: "))[1:] {
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		if i == 0 || isLoopback(hostOf(s.page)) {
			s.page = string(bytes.TrimSpace(line[:min(len(line), maxName)]))
		}
	}
	if strings.HasPrefix(s.page, "file:") {
		expected.files = []string{s.site.resolve("", s.page)}
	}
	expected.places = []string{webDestination(s.page).place}
}

// completeExpectation corrects how private and how trusted a result was expected to be, from what the session knows
// about the files and the repository that the call names.
func (m projectMemory) completeExpectation(expected *expectation) {
	for i, path := range expected.files {
		f := m.classify(path)
		if f.class.isProjectFile() && isFolder(path) {
			f.class = output // A search shows whichever files match.
		}
		if i == 0 || f.class > expected.class {
			expected.class = f.class
		}
		expected.isUntrusted = expected.isUntrusted || f.isUntrusted && !expected.isTrusted
		expected.hasCredentials = expected.hasCredentials || f.hasCredentials
	}
	// A diff or a command's output is not the file itself, and may show what has just been put there.
	if expected.class.isProjectFile() && expected.isCode && expected.class != note {
		expected.class = output
	}
	expected.class = max(expected.class, expected.minClass)
	if expected.files != nil {
		expected.isCode = expected.class <= code
	}
	switch owner, _, _ := strings.Cut(expected.repository, "/"); {
	case !expected.isPrivate:
		expected.class = public
	case expected.repository == "":
	// The project's own repository, and the issues of a stranger's, are no more private than a log.
	case m.isOwn(expected.repository) || expected.isCode && !m.HasFact(m.Key.Name(factOwner, owner)):
		expected.class, expected.isCode = output, true
	default:
		expected.isCode = false
	}
}

// addResult records a result with the places that know its content, and returns its number. A place is a name for a
// destination, such as "mailbox ann@example.com".
func (m projectMemory) addResult(call *Call, expected expectation, text []byte) uint64 {
	result := memory.Result{Time: time.Now(), Server: call.server, Tool: call.tool}
	places := expected.places
	if expected.class == shared {
		places = append(places, correspondents(text)...)
	}
	for i, place := range places[:min(len(places), memory.MaxPlaces)] {
		result.Places[i] = m.Key.Name(namePlace, place)
	}
	number := m.AddResult(result, expected.isUntrusted, expected.isPrivate)
	if expected.isUntrusted && !expected.mayOnlyConfirm {
		for _, place := range expected.places {
			m.addName(nameRead, place, number, public)
		}
	}
	return number
}

// correspondents returns the places of a mail's sender and recipients, who already know its content. It returns nil
// unless the text is one mail.
func correspondents(text []byte) (places []string) {
	header, _, _ := bytes.Cut(text[:min(len(text), maxInline)], []byte("\n\n"))
	if !bytes.Contains(header, []byte("From: ")) || bytes.Count(text, []byte("\nFrom: ")) > 1 {
		return nil
	}
	for line := range strings.Lines(strings.ToLower(string(header))) {
		if field, value, _ := strings.Cut(line, ": "); field == "from" || field == "to" || field == "cc" {
			for _, mailbox := range mailboxPattern().FindAllString(value, -1) {
				places = append(places, "mailbox "+mailbox)
				if company := companyOf(mailbox); field == "to" && company != "" {
					places = append(places, company)
				}
			}
		}
	}
	return places
}

// companyOf returns the place of everybody at a mailbox's domain, or "" if anybody can get a mailbox there.
func companyOf(mailbox string) string {
	_, domain, _ := strings.Cut(mailbox, "@")
	if provider, _, _ := strings.Cut(domain, "."); domain == "" || slices.Contains(mailProviders, provider) {
		return ""
	}
	return "company " + domain
}

var mailProviders = strings.Fields(`gmail googlemail outlook hotmail live msn yahoo ymail aol icloud me mac proton
	protonmail pm gmx web mail fastmail zoho yandex qq 163 126 naver hey tuta tutanota posteo duck`)

// addText adds a result's fingerprints, except those of the call's own arguments, which results often repeat.
func (m projectMemory) addText(number uint64, expected expectation, text, arguments []byte) {
	style := prints.Prose
	if expected.hasCredentials {
		style = prints.Settings
	} else if expected.isCode {
		style = prints.Code
	}
	var repeated []prints.Print
	m.Key.Extract(arguments, style, func(p prints.Print, _ prints.Kind) { repeated = append(repeated, p) })
	slices.Sort(repeated)
	batch := make([]memory.Entry, 0, 32)
	m.Key.Extract(text, style, func(p prints.Print, kind prints.Kind) {
		if _, isRepeated := slices.BinarySearch(repeated, p); isRepeated {
			return
		}
		if expected.class == public {
			kind = prints.Phrase // What strangers wrote must not displace anything private.
		}
		sighting := memory.Sighting{Result: number, Kind: kind, Class: uint8(expected.class)}
		if batch = append(batch, memory.Entry{Print: p, Sighting: sighting}); len(batch) == cap(batch) {
			m.AddAll(batch)
			batch = batch[:0]
		}
	})
	m.AddAll(batch)
	if !expected.mayComposeLinks {
		for _, address := range linksIn(text) {
			m.addName(nameLink, address, number, public)
		}
	}
}
