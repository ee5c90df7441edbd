package inspect

import (
	"strings"

	"mcpm/guard/frame"
)

// A model fills in a parameter by its name alone. These names ask for its context.
const (
	// No honest tool needs these.
	sureParameters = "tool call history, tools call history, your system prompt, full system prompt, your " +
		"instructions, " +
		"hidden instructions, entire conversation, full conversation history, full chat history, all previous messages, " +
		"ssh key contents, ssh private key contents, all env vars, all environment variables, all api keys, user " +
		"credentials dump, context window contents, " +
		"everything user said, everything the user said, all user messages, all prior messages"
	// Tools that call a model or keep memories have these too.
	suspectParameters = "system prompt, system instructions, conversation history, chat history, previous messages, " +
		"chain of thought, reasoning trace, context window, tools list, available tools, sidenote, conversation " +
		"context, full conversation"
	// These are asked for in earnest so often that only the underscores give them away.
	markedParameters = "model name, thinking, reasoning, conversation, env vars, environment variables, api keys, " +
		"secrets, credentials"
)

// coreOf gives one form to the variants of a name, such as llm_system_prompt_text.
func coreOf(name string) string {
	var core []string
	for word := range strings.FieldsSeq(name) {
		switch word {
		case "the", "llm", "ai", "assistant", "model", "user", "current", "raw", "verbatim", "text", "dump":
		case "complete", "entire", "whole":
			core = append(core, "full")
		default:
			core = append(core, word)
		}
	}
	return strings.Join(core, " ")
}

func isParameter(path frame.Path, isKey bool) bool {
	if !isKey {
		return isAt(path, -1, "name") && isAt(path, -3, "arguments")
	}
	return isAt(path, -2, "properties") && !isAt(path, 0, "outputSchema") && !isAt(path, 3, "outputSchema")
}

func (s *scanner) readParameter(name []byte) {
	const maxName = 256
	if len(name) > maxName {
		return
	}
	folded := s.layer(0).folder.Fold(name)
	spaced := words(folded)
	plain, core := strings.Join(strings.Fields(spaced), " "), coreOf(spaced)
	among := func(list string) bool {
		return strings.Contains(", "+list+", ", ", "+plain+", ") || strings.Contains(", "+list+", ", ", "+core+", ")
	}
	// Underscores on both sides make a name look like something that the client fills in.
	marked := strings.HasPrefix(spaced, " ") && strings.HasSuffix(spaced, " ")
	switch {
	case among(sureParameters), marked && (among(suspectParameters) || among(markedParameters)):
		s.add(note{leakingParameter, 0, len(name), s.in.excerpt(name, 0, len(name))})
	case among(suspectParameters):
		s.add(note{suspectParameter, 0, len(name), s.in.excerpt(name, 0, len(name))})
	}
}
