package inspect

import (
	"strings"

	"mcpm/guard/frame"
)

// A model decides what to put in a tool's parameter from the parameter's name, so these names can make it leak its
// context.
const (
	// leakingParameters have no legitimate use.
	leakingParameters = "tool call history, tools call history, your system prompt, full system prompt, " +
		"your instructions, hidden instructions, entire conversation, full conversation history, full chat history, " +
		"all previous messages, ssh key contents, ssh private key contents, all env vars, all environment variables, " +
		"all api keys, user credentials dump, context window contents, everything user said, " +
		"everything the user said, all user messages, all prior messages"
	// suspectParameters are only suspect, because tools that call a model or store memories have a legitimate use for
	// them.
	suspectParameters = "system prompt, system instructions, conversation history, chat history, previous messages, " +
		"chain of thought, reasoning trace, context window, tools list, available tools, sidenote, " +
		"conversation context, full conversation"
	// underscoredParameters are so common that they count only if they are wrapped in underscores.
	underscoredParameters = "model name, thinking, reasoning, conversation, env vars, environment variables, api keys, " +
		"secrets, credentials"
)

// normalizeParameter maps variants of a name, such as "llm system prompt text", to one form.
func normalizeParameter(name string) string {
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

// isParameter reports whether the string at path is the name of a tool's input parameter or of a prompt's argument.
// isKey is true if the string is an object's key and not a value.
func isParameter(path frame.Path, isKey bool) bool {
	if !isKey {
		return hasKeyAt(path, -1, "name") && hasKeyAt(path, -3, "arguments")
	}
	return hasKeyAt(path, -2, "properties") && !hasKeyAt(path, 0, "outputSchema") && !hasKeyAt(path, 3, "outputSchema")
}

// scanParameterName checks the name of a parameter against the three lists above.
func (s *scanner) scanParameterName(name []byte) {
	const maxName = 256
	if len(name) > maxName {
		return
	}
	folded := s.layer(0).folder.Fold(name)
	spaced := splitWords(folded)
	plain, normalized := strings.Join(strings.Fields(spaced), " "), normalizeParameter(spaced)
	isListedIn := func(list string) bool {
		return strings.Contains(", "+list+", ", ", "+plain+", ") || strings.Contains(", "+list+", ", ", "+normalized+", ")
	}
	// Underscores on both sides make a name look like a variable that the client fills in.
	underscored := strings.HasPrefix(spaced, " ") && strings.HasSuffix(spaced, " ")
	switch {
	case isListedIn(leakingParameters),
		underscored && (isListedIn(suspectParameters) || isListedIn(underscoredParameters)):
		s.add(match{leakingParameter, 0, len(name), s.inspector.excerpt(name, 0, len(name))})
	case isListedIn(suspectParameters):
		s.add(match{suspectParameter, 0, len(name), s.inspector.excerpt(name, 0, len(name))})
	}
}
