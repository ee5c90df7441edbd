package relay

import (
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
)

// checkPages compares the MCP Apps pages in a server's reply with their pins. Such a page is HTML that a client runs to
// show a tool's result.
func (s *session) checkPages(msg *message) {
	var member [1]frame.Value
	switch {
	case msg.ex.page != "":
		if !msg.Result.Pick([]string{"contents"}, member[:]) {
			msg.findings = append(msg.findings, s.report.NewFinding(rule.FrameAmbiguous, keyInAnotherCase))
		} else if member[0] != nil {
			msg.findings = append(msg.findings, s.checkPage(pins.PageFromContents(msg.ex.page, member[0]))...)
		}
	case msg.Request == mcp.ListResources:
		msg.edit(msg.Result.Get("resources").Without(func(_, entry frame.Value) bool {
			address := entry.Get("uri").Text()
			if entry.Get("_meta") == nil || !s.Pins.NamesPage(address) {
				return false
			}
			matched := s.checkPage(pins.PageFromEntry(entry))
			about := findings.Subject{Request: msg.Request, Name: address}
			return findings.ShouldWithhold(s.report.LogAndFilter(about, matched))
		}))
	}
}

func (s *session) checkPage(page frame.Value) []findings.Finding {
	const hasMore = false
	return s.checker().PinFindings(pins.Page, s.Pins.Check(pins.Page, [][]byte{page}, hasMore)[0])
}
