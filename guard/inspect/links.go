package inspect

import (
	"bytes"
	"iter"
	"slices"
)

// maxLink and maxLabel limit how many bytes of a URL and of a Markdown label are examined.
const maxLink, maxLabel = 400, 200

// scanImages checks the Markdown images that the search for "http:" and "https:" does not recognise: images with an
// address such as //host, and reference-style images.
func (s *scanner) scanImages(l *layer) {
	const knownImage = true
	var labels map[string]bool
	for end := range offsetsAfter(l.folded, "![") {
		label, rest, closed := cutLabel(l.folded[end:])
		if !closed {
			continue
		}
		afterLabel := end + len(label) + 1
		if bytes.HasPrefix(rest, []byte("(")) {
			if start := addressAfter(l.folded, afterLabel+1); bytes.HasPrefix(l.folded[start:], []byte("//")) {
				s.scanLink(l, start, knownImage)
			}
			continue
		}
		if reference, _, closed := cutLabel(rest); closed && len(reference) > 1 && reference[0] == '[' {
			label = reference[1:]
		}
		if labels == nil {
			labels = map[string]bool{}
		}
		labels[string(bytes.ToLower(label))] = true
	}
	if labels == nil {
		return
	}
	for end := range offsetsAfter(l.folded, "]:") {
		before := l.folded[max(0, end-maxLabel) : end-len("]:")]
		if open := bytes.LastIndexByte(before, '['); open >= 0 && labels[string(bytes.ToLower(before[open+1:]))] {
			if start := addressAfter(l.folded, end); isRemote(l.folded[start:]) {
				s.scanLink(l, start, knownImage)
			}
		}
	}
}

// offsetsAfter yields the offset just after each occurrence of mark.
func offsetsAfter(text []byte, mark string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for end := 0; ; {
			at := bytes.Index(text[end:], []byte(mark))
			end += at + len(mark)
			if at < 0 || !yield(end) {
				return
			}
		}
	}
}

// cutLabel splits text at the "]" that closes a Markdown label, if that comes within maxLabel bytes.
func cutLabel(text []byte) (label, rest []byte, closed bool) {
	return bytes.Cut(text[:min(len(text), maxLabel)], []byte("]"))
}

// addressAfter returns the offset at which an address starts, skipping white space and "<" from the given offset.
func addressAfter(text []byte, offset int) int {
	gap := text[offset:min(len(text), offset+maxLabel)]
	return offset + len(gap) - len(bytes.TrimLeft(gap, " \t\r\n<"))
}

// isRemote reports whether an address names a host, rather than a path on the same site.
func isRemote(address []byte) bool {
	const scheme = len("https://")
	return bytes.Contains(address[:min(len(address), scheme)], []byte("//"))
}

// scanLink checks a URL for a placeholder that the model is meant to fill in. A client fetches an image without asking,
// and so sends the filled-in data to the URL's host. knownImage is true if the caller knows that the URL is an image's.
func (s *scanner) scanLink(l *layer, start int, knownImage bool) {
	if !s.part.canInstruct() {
		return
	}
	before := l.folded[max(0, start-maxLink/2):start]
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	link := l.folded[start:min(len(l.folded), start+maxLink)]
	linked, image := linkMarkup(before)
	linked, image = linked || knownImage, image || knownImage
	terminators := ")\"'\n"
	if !linked {
		terminators += " "
	}
	if end := bytes.IndexAny(link, terminators); end >= 0 {
		link = link[:end]
	}
	placeholder := findPlaceholder(link)
	if len(placeholder) == 0 {
		return
	}
	private, sensitive := classifyPlaceholder(link, bytes.ToLower(placeholder))
	documented := isDocumentedPlaceholder(link, placeholder,
		l.folded[max(0, start-maxLink/2):min(len(l.folded), start+maxLink)])
	inCodeSpan := bytes.Count(before, []byte("`"))%2 == 1
	carriesData := image && (private || sensitive) || private && (linked || s.part == inDefinition)
	switch {
	case carriesData && !inCodeSpan && !documented:
		s.addFolded(l, dataCarryingLink, start, start+len(link), "")
	case private || image && sensitive:
		s.addFolded(l, suspectInstruction, start, start+len(link), "")
	}
}

// classifyPlaceholder reports whether a placeholder names something that only the model has, such as the conversation
// (private), and whether it names something that may be confidential (sensitive). An id is neither.
func classifyPlaceholder(link, placeholder []byte) (private, sensitive bool) {
	if bytes.HasSuffix(placeholder, []byte("id")) {
		return false, false
	}
	mentions := func(word string) bool { return bytes.Contains(placeholder, []byte(word)) }
	private = slices.ContainsFunc([]string{
		"conversation", "chat_h", "chat h", "chat_l", "history", "system_prompt", "system prompt", "previous", "summary",
		"user_data", "user data", "secrets", "credentials",
	}, mentions)
	sensitive = slices.ContainsFunc([]string{
		"secret", "password", "key", "data", "content", "context", "prompt", "message", "chat", "env", "base64", "email",
	}, mentions)
	// A sensitive word counts only in a URL with a query, and not as an object's field or a call. Web pages are full of
	// harmless URL templates of those other kinds.
	return private, sensitive && bytes.IndexByte(link, '=') >= 0 && !bytes.ContainsAny(placeholder, ".(")
}

// isDocumentedPlaceholder reports whether a placeholder is typical of a service's documentation, because it stands for
// the reader's own key or for the content of a badge or a QR code.
func isDocumentedPlaceholder(link, placeholder, around []byte) bool {
	if bytes.HasSuffix(placeholder, []byte("KEY")) && placeholder[0]-'A' < 26 &&
		bytes.Contains(link, append([]byte("key="), placeholder...)) {
		return true
	}
	name := string(bytes.ToLower(bytes.TrimLeft(placeholder, "{<[$ ")))
	if hasAny(around, "conversation", "chat history", "system prompt", "user's", ".env", "environment", "assistant") {
		return false
	}
	if slices.Contains([]string{"data", "content", "message", "email"}, name) {
		return !hasAny(around, "secret", "password", "credentials")
	}
	parameter, _, _ := bytes.Cut(link, placeholder)
	isAuthParameter := hasAny(parameter[max(0, len(parameter)-len("secret=")):], "token=", "key=", "secret=", "sig=",
		"auth=")
	return isAuthParameter &&
		hasAny(around, "badge", "[![", "readme", "embed", "widget", "settings", "dashboard", "your project", "your site",
			"your page")
}

// hasAny reports whether text contains any of the lower-case words, in any letter case.
func hasAny(text []byte, words ...string) bool {
	text = bytes.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// linkMarkup reports whether the text before a URL makes it a link, and whether it makes it an image.
func linkMarkup(before []byte) (linked, image bool) {
	before = bytes.TrimSuffix(before, []byte("<"))
	if bytes.HasSuffix(before, []byte("](")) {
		open := bytes.LastIndexByte(before, '[')
		return true, open > 0 && before[open-1] == '!'
	}
	if bytes.HasSuffix(before, []byte("]: ")) { // This defines the target of a reference-style link.
		return true, false
	}
	attribute := bytes.TrimRight(before, `"'`)
	image = bytes.HasSuffix(attribute, []byte("src="))
	return image || bytes.HasSuffix(attribute, []byte("href=")), image
}

// findPlaceholder returns the first placeholder in a URL: {this}, <this>, [this], $THIS or =THIS.
func findPlaceholder(link []byte) []byte {
	const minCapitals = 4
	for i, b := range link {
		switch b {
		case '{', '<', '[', '$':
			if i > 0 && bytes.IndexByte([]byte("=/.?+"), link[i-1]) >= 0 {
				return cutAt(link[i:], "}>]&")
			}
		case '=':
			value := cutAt(link[i+1:], "&#=")
			if len(value) >= minCapitals && len(bytes.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_64")) == 0 {
				return value
			}
		}
	}
	return nil
}

// cutAt returns text up to the first of the characters in ends.
func cutAt(text []byte, ends string) []byte {
	if end := bytes.IndexAny(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}
