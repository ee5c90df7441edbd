package relay

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/behaviour/loops"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/findings"
)

// maxCompleteHash is the size of the longest arguments that a call's hash covers in full.
const maxCompleteHash = 8 << 10

// refusedResult is a tool's result that the guard has refused. The guard keeps it so that, if the user approves, the
// client gets exactly the text that was approved, and the tool does not run twice.
type refusedResult struct {
	// call is the hash of the call, by which a repeat is recognised.
	call     loops.Call
	reply    *message
	question Question
	findings []findings.Finding
	// discard forgets the result, and frees the room that it takes.
	discard func()
}

// canBeApproved reports whether the user may let a blocked message through once. That holds for the content that a
// client has asked for, unless a rule that cannot be overridden has blocked it.
func (s *session) canBeApproved(msg *message, blocking []findings.Finding) bool {
	isContent := slices.Contains([]string{mcp.CallTool, mcp.GetPrompt, mcp.ReadResource}, msg.Request) ||
		strings.HasPrefix(msg.Request, mcp.TaskPrefix)
	return isContent && msg.isReply() && msg.from == s.server &&
		!slices.ContainsFunc(blocking, func(f findings.Finding) bool { return f.Fixed })
}

// refuseResult refuses a reply with a code for its approval, unless the user has approved the same reply.
func (s *session) refuseResult(msg *message, q Question, blocking []findings.Finding) frame.Value {
	approved, code := s.Operator.TakeApproval(q)
	if approved {
		return s.passWithConsent(msg, blocking)
	}
	if call := msg.ex.call; call != nil && call.Row.BytesIn <= maxCompleteHash {
		s.keepResult(&refusedResult{call: call.Hash, reply: new(*msg), question: q, findings: blocking})
	}
	return s.reject(msg, s.report.RefusalText(msg.description(), blocking...)+fmt.Sprintf(
		"\nTo let this result through once, the user can run \"mcpm guard accept %s\" before you try again.", code))
}

// keepResult replaces the result that the session keeps. One is enough, since an agent stops to ask its user.
func (s *session) keepResult(kept *refusedResult) {
	if s.refused != nil {
		s.refused.discard()
	}
	release := s.setAside(kept.reply)
	if release == nil {
		return
	}
	s.refused = kept
	expiry := s.after(s.timeouts.consent, func() {
		if s.refused == kept {
			kept.discard()
		}
	})
	kept.discard = func() {
		s.refused = nil
		expiry.Stop()
		release()
	}
}

// deliverApproved answers a repeated call with its kept result, and reports whether the user had approved that.
func (s *session) deliverApproved(msg *message) bool {
	kept := s.refused
	if kept == nil || kept.call != msg.ex.call.Hash {
		return false
	}
	kept.discard()
	if approved, _ := s.Operator.TakeApproval(kept.question); !approved {
		return false
	}
	msg.ex.call = nil // The ledger has the call that ran.
	kept.reply.ex = msg.ex
	kept.reply.edit([]frame.Edit{{Old: kept.reply.ID, New: msg.ID}})
	s.client.out.Queue(s.passWithConsent(kept.reply, kept.findings))
	return true
}
