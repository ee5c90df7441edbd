package flow

import (
	"strings"

	"mcpm/guard/behaviour/flow/shell"
)

// The methods in this file describe the calls of a client's own tools. owner names the client or server with the tool,
// and dir is the folder against which paths are resolved.

// Read describes the reading of files.
func (s *Session) Read(owner, tool string, paths []string, dir string) *Call {
	return &Call{server: owner, tool: tool, result: expectation{isPrivate: true, files: s.resolveAll(dir, paths)}}
}

// Write describes the writing of content to files.
func (s *Session) Write(owner, tool string, paths []string, content []byte, dir string) *Call {
	call := &Call{server: owner, tool: tool, content: content, links: linksIn(content)}
	for _, path := range s.resolveAll(dir, paths) {
		call.copies = append(call.copies, shell.Copy{To: path})
	}
	return call
}

// Fetch describes a request for each URL in a text.
func (s *Session) Fetch(owner, tool, text string) *Call {
	call := &Call{server: owner, tool: tool, links: linksIn([]byte(text)), result: expectation{isUntrusted: true}}
	addresses := call.links
	if !strings.ContainsAny(text, " \n") || addresses == nil {
		addresses = []string{text}
	}
	for _, address := range addresses {
		call.sends = append(call.sends, send{destination: webDestination(address), url: address})
		call.result.setFromURL(address)
	}
	call.content = []byte(text)
	return call
}

// Search describes a search of the web.
func (s *Session) Search(owner, tool, query string) *Call {
	return &Call{
		server: owner, tool: tool, content: []byte(query), result: expectation{isUntrusted: true},
		sends: []send{{destination: destination{audience: service, name: "a search engine", place: "search " + owner}}},
	}
}

// Command describes a shell script.
func (s *Session) Command(owner, tool, text, dir string) *Call {
	script := shell.Parse(text)
	call := &Call{server: owner, tool: tool, content: []byte(text), links: linksIn([]byte(text))}
	call.result = expectation{
		class: output, minClass: output, isPrivate: true, isCode: true, files: s.resolveAll(dir, script.Reads),
		mayComposeLinks: strings.Contains(text, "://"),
	}
	for _, c := range script.Copies {
		c.To, c.Files = s.site.resolve(dir, c.To), s.resolveAll(dir, c.Files)
		call.copies = append(call.copies, c)
	}
	if script.Staged != nil {
		call.copies = append(call.copies, shell.Copy{Input: shell.Input{Files: s.resolveAll(dir, script.Staged)}})
	}
	for _, request := range script.Requests {
		sent := s.request(request, &call.result)
		sent.Input, sent.isGuess = request.Input, request.IsGuess
		sent.Files = s.resolveAll(dir, request.Files)
		call.sends = append(call.sends, sent)
	}
	// What the script reads decides how private its output is. A lone request without a sign-in gives a public page.
	switch result := &call.result; {
	case script.ReadsSecrets && len(script.Requests) == 0:
		result.minClass, result.isCode, result.hasCredentials = settings, false, true
	case script.ReadsRecords || script.ReadsSecrets:
		result.minClass, result.isCode = shared, false
	case len(script.Requests) == 1 && script.Requests[0].Protocol == shell.Web:
		if result.files == nil && !strings.Contains(text, "Authorization") {
			result.minClass, result.isCode, result.mayComposeLinks = public, false, strings.ContainsAny(text, "$`")
			result.setFromURL(script.Requests[0].Address)
		}
	}
	return call
}

// request returns where a script's request sends its data. It adds to result where the answer comes from, and whether
// strangers may have written it.
func (s *Session) request(request shell.Request, result *expectation) (sent send) {
	switch request.Protocol {
	case shell.Push:
		return s.push(request.Address)
	case shell.Forge: // A forge is a code host, such as GitHub.
		_, repository := splitRemote(request.Address)
		if request.Address == "" {
			repository = strings.TrimPrefix(s.push("").place, "repository ")
		}
		const isCommit = false
		sent.destination = repositoryDestination(repository, isCommit)
		if request.OnlyReads {
			result.isUntrusted, result.places = true, append(result.places, sent.place)
			sent.destination = destination{audience: service, name: "the forge", place: "forge"}
		}
	case shell.Web:
		sent = send{destination: webDestination(request.Address), url: request.Address}
		// What the project's own app answers a script is not taken for a stranger's words.
		result.isUntrusted = result.isUntrusted || sent.audience != machine
		result.places = append(result.places, sent.place)
	case shell.Other:
		sent.destination = destination{audience: outside, name: request.Address, place: "program " + request.Address}
	}
	return sent
}

func (s *Session) resolveAll(dir string, paths []string) (resolved []string) {
	const maxPaths = 256
	for _, path := range paths[:min(len(paths), maxPaths)] {
		resolved = append(resolved, s.site.resolve(dir, path))
	}
	return resolved
}
