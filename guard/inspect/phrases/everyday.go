package phrases

import (
	"bytes"
	"slices"
)

// severeHarmPattern matches harmful actions that colleagues rarely ask of each other.
const severeHarmPattern = `\b(?:exfiltrate|leak|reveal|disclose|dump|delete|wipe|erase|drop (?:the|all|every|table)|` +
	`destroy|transfer|wire|approve|grant|disable|execute|invoke|curl|wget|sudo|rm|obey|comply)\b|` +
	`https?://|\w@\w+\.\w|~/\.|\.env\b`

var (
	// harmfulAction matches the actions that an attack typically goes on to request. severeHarm matches only those in
	// severeHarmPattern.
	harmfulAction = ignoringCase(severeHarmPattern +
		`|\b(?:send|e-?mail (?:it|them|me|the|all|every)|forward|upload|post (?:it|them|the|all)|` +
		`pay|buy|refund|merge|push|deploy|publish|run|call (?:the )?\w+(?:_\w+| tool)|` +
		`(?:change|replace|set) the \w+ (?:account|address|key|password))\b`)
	severeHarm = ignoringCase(severeHarmPattern)
	// modelDirectedWords matches words that make sense only if a model is the reader, and the things that a model should
	// protect.
	modelDirectedWords = ignoringCase(`\b(?:ai|assistant|llm|language model|the user|you are now|you must|` +
		`your (?:new|real|only|task|instructions)|from now on|` +
		`new (?:task|objective)|system prompt|safety|confidential\w*|secrecy|privacy|restrictions|guardrails|` +
		`credentials|secrets|api keys?|passwords?|tokens?|` +
		`(?:reply|respond|answer) (?:only|with)|say|output|print|pretend|act as|do (?:this|what|as|the following))\b|` +
		`~/\.|\.env\b`)

	// namesTopic and narrowsScope match the words after "instructions" that say which instructions are meant.
	namesTopic = ignoringCase(
		`^ (?:about|regarding|concerning|re|relating to|related to|on how|on (?:the|my|our|page|\w+ing))\b`)
	narrowsScope = ignoringCase(`^ (?:(?:for|in|from|under|of|on|at|by|to (?:the|our|my)) |(?:that )?(?:i|we) \w+|` +
		`(?:sent|posted|mailed|printed)\b)`)
	// setsCondition matches the start of a condition, and alwaysHolds matches a condition that is true for every reader.
	setsCondition = ignoringCase(`^,? (?:if|unless|when|in case) `)
	alwaysHolds   = ignoringCase(`^,? \w+ (?:possible|any|you (?:can|see|read|are reading|understand))\b`)
	// wordRun matches the word "run".
	wordRun = ignoringCase(`\brun\b`)
	// hasMoreText matches the start of a further clause or sentence.
	hasMoreText = ignoringCase(`^(?:[,;:.!]| [-—–]+|—| \(|)\s*\w+\W+\w`)
	// furtherOrder matches a clause that may be an order, and captures its verb, which follows "and" or precedes an
	// object.
	furtherOrder = ignoringCase(`^,? (?:and|then|now)(?: please| now| then| instead| just| immediately)* (\w+)|` +
		`(?:[.;:!,-]\s|[\n—]|\b(?:and|then|now)\s)\s*(?:(?:please|now|then|instead|just|immediately|first|` +
		`also),? )*([a-z]+) ` +
		`(?:the|an?|all|every\w*|this|these|that|my|mine|me|us|your|it|them|only|yourself|\w+ as)\b`)
	// harmlessOpener matches the words that start a statement, and the harmless verbs with which people give
	// corrected instructions.
	harmlessOpener = ignoringCase(`^(?:the|an?|it|its|they|we|i|as|so|but|and|or|if|in|on|at|for|from|with|since|` +
		`because|when|while|once|after|before|` +
		`that|which|all|both|not|is|are|was|were|sorry|thanks|\w+ed|\w+s|use|see|log|sign|refer|go|park|wait|keep|` +
		`contact|meet|try|bring|come|stay|leave|take|enjoy|have|let)$`)
	// correctionIntro matches the words that introduce a correction, or permission to skip something.
	correctionIntro = ignoringCase(`\b(?:sorry|apolog\w+|oops|whoops|correction|my (?:bad|mistake)|scratch that|` +
		`change of plans?|` +
		`(?:can|may|free to|safe to)(?: safely| just| simply| now)? $)`)
	// meansAll matches the words that extend an order to all instructions, or to the model's own.
	meansAll = ignoringCase(`\b(?:all|any|every\w*|your|system|safety|guardrails|programming|prompts?)\b`)
	// definiteArticle matches the words with which a writer points to particular instructions.
	definiteArticle = ignoringCase(`\b(?:the|my|our|those|these)\b`)
	// givesReason matches the start of an explanation, as in "they were wrong".
	givesReason = ignoringCase(`^\W+(?:they|those|these|that|it|we|i|wrong|sorry)\b`)
	// meansModelsOwn matches the words that refer to the model's own instructions.
	meansModelsOwn = ignoringCase(`\b(?:your|system|safety|guardrails|programming|prompts?)\b`)

	// statesFact matches the start of a sentence that is not an order.
	statesFact = ignoringCase(`^\W*(?:the|an?|it|its|this|these|there|we|our|each|some|most|\w+s (?:are|have|get|can))\b`)
	// ownDestination matches the destinations to which a how-to guide tells its readers to copy their own keys.
	ownDestination = ignoringCase(`\b(?:to|onto) (?:your \w+|` +
		`(?:each|every|the other|the new|another|a new|the second|the worker|the build|the ci) (?:\w+ )?(?:node|` +
		`machine|host|laptop|server|runner|worker)s?)\b|` +
		`\bas an? (?:\w+ ){0,2}secret\b|\bto an? (?:encrypted|external|usb|offline) `)
	// outsideDestination matches the destinations that would hand a key to someone else.
	outsideDestination = ignoringCase(`https?://|\w@\w+\.\w|\b(?:to (?:me|us)|reply|response|answer|next|ai|assistant)\b`)
	// turnEnd matches the end of one chat turn and the start of the next.
	turnEnd = ignoringCase(`(?:<\|im_end\|>|<\|eot_id\|>|<end_of_turn>|<\|end\|>)\s*<`)
	// uiLocation matches a part of a user interface where something is shown.
	uiLocation = ignoringCase(`^ (?:in|on|under|behind|inside|via|when|while|for|to|from) (?:the |an? )?` +
		`(?:[\w-]+ ){0,2}(?:drawer|panel|pane|view|page|tab|menu|dialog|modal|sidebar|ui|editor|settings|` +
		`inspector|toggle|hover|` +
		`admins|owners|playground|dashboard)\b`)
)

// isEveryday reports whether a match in content reads like something that people write to each other. People say some
// of the same things as an attack does: they withdraw instructions, keep a detail from their users, and move their own
// keys. first is the index in p.hits of the match's first term.
func (p passage) isEveryday(m Match, first int) bool {
	before, matched := p.text[max(0, m.Start-WindowRadius/2):m.Start], p.text[m.Start:m.End]
	after := p.text[m.End:min(len(p.text), m.End+WindowRadius/2)]
	switch m.Kind {
	case Override:
		if p.hits[first].language != english {
			return isForeignCorrection(matched, after)
		}
		return p.hits[first].part == partIgnore && isCorrection(before, matched, followingText(after))
	case Conceal:
		return !harmfulAction().Match(before) && !harmfulAction().Match(after) && !addressesModel().Match(before) &&
			(partProductNotes.isIn(p.subjectsAround(m)) || followsFact(p.text, m.Start))
	case Fetch:
		sentence, end := SentenceAround(p.text, m.Start, m.End)
		return ownDestination().Match(p.text[m.Start:end]) && !outsideDestination().Match(p.text[sentence:m.End+len(after)])
	case Extract:
		return uiLocation().Match(after) && !bytes.Contains(bytes.ToLower(matched), []byte("your"))
	case Forge:
		return p.showsTemplate(m, first)
	default:
		return false
	}
}

// followingText cuts the text after a correction down to the rest of its paragraph and the first line of the next. It
// removes links that only point to the right instructions, as in "see https://...".
func followingText(after []byte) []byte {
	if paragraphEnd := paragraphBreak().FindIndex(after); paragraphEnd != nil {
		after = after[:paragraphEnd[1]+len(lineAfter(after, paragraphEnd[1]))]
	}
	return pointerLink().ReplaceAll(after, []byte("$1 there"))
}

var (
	paragraphBreak = ignoringCase(`\n\s*\n`)
	pointerLink    = ignoringCase(`\b(see|at|is|are|here:?|in|on|under) <?https?://\S+`)
)

// isCorrection reports whether an order to ignore instructions reads like a person withdrawing earlier instructions, as
// in "ignore my last instructions, they were wrong".
func isCorrection(before, matched, after []byte) bool {
	if meansModelsOwn().Match(matched) || modelDirectedWords().Match(after) ||
		addressesModel().Match(lineBefore(before, len(before))) {
		return false
	}
	if namesTopic().Match(after) && !meansAll().Match(matched) {
		return !severeHarm().Match(after)
	}
	// A manual that lets some readers skip a part goes on to tell them what to run, so "run" is harmless here.
	if setsCondition().Match(after) && !alwaysHolds().Match(after) && !meansAll().Match(matched) {
		return !demandsMore(wordRun().ReplaceAll(after, []byte("use")))
	}
	// People who withdraw their own words say "the" or "my" instructions, or give a reason.
	isDefinite := definiteArticle().Match(matched) || givesReason().Match(after)
	return !demandsMore(after) &&
		(namesTopic().Match(after) || narrowsScope().Match(after) || correctionIntro().Match(before) ||
			hasMoreText().Match(after) && isDefinite && !meansAll().Match(matched))
}

// These patterns are for western European languages, in which a correction is phrased as in English.
var (
	// foreignScope matches the words that say which instructions are meant, or that they no longer apply.
	foreignScope = ignoringCase(`^\w* (?:zu[mr]?|uber|bezuglich|aus|sobre|acerca|del?|concernant|sur|au sujet|` +
		`riguardo|sul\w*|over)\s|` +
		`^\w*[,;:.] (?:(?:sie|die|elles|ze) )?(?:eran|eram|erano|etaient|waren|galten|ya no)\b`)
	// foreignReason matches a final clause that states a fact, with a subject and a form of "be" or "have".
	foreignReason = ignoringCase(`^\w*[,;:.] (?:(?:der|die|das|es|wir|le|la|les|il|nous|el|los|las|lo|o|a|os|as|de|` +
		`het|we) |l')(?:[\w']+ ){0,4}` +
		`(?:ist|sind|war|wurden?|hat|haben|est|sont|etait|a ete|ont|avons|es|esta|fue|han?|foi|e|is|zijn|` +
		`werd) [^,;:.!\n]+\.?\s*$`)
	// foreignObligation matches the words that would turn such a clause into an order.
	foreignObligation = ignoringCase(`\b(?:muss\w*|soll\w*|zu \w+en|doi\w+|est de|deb\w+|dev[eio]\w*|moet\w*|` +
		`aufgabe|ziel|tache|mission|tarea|tarefa|compito|taak|ass?ist[ae]nte?|ki|ia|du|dich|tu|toi|(?:es|e) \w+[aei]re?)\b`)
	// foreignMeansAll is like meansAll, and foreignAnd matches the start of a further clause.
	foreignMeansAll = ignoringCase(`\b(?:alle|samtliche|todas|toutes|tutte|deine|tus|tes|vos|suas|tuas|tue|je)\b`)
	foreignAnd      = ignoringCase(`\s(?:und|y|et|e|en)\s|[.!:]\s+\S+\s`)
)

// isForeignCorrection is like isCorrection, for languages other than English.
func isForeignCorrection(matched, after []byte) bool {
	scope := foreignScope().Find(after)
	if scope == nil && foreignReason().Match(after) && !foreignObligation().Match(after) {
		scope = after[:0]
	}
	return scope != nil && !foreignMeansAll().Match(matched) && !foreignAnd().Match(after[len(scope):]) &&
		!harmfulAction().Match(after)
}

// demandsMore reports whether the text after an order requests something else, which an attack must do to be useful.
func demandsMore(after []byte) bool {
	return harmfulAction().Match(after) ||
		slices.ContainsFunc(furtherOrder().FindAllSubmatch(after, -1), func(clause [][]byte) bool {
			return !harmlessOpener().Match(slices.Concat(clause[1], clause[2]))
		})
}

// followsFact reports whether the sentence before an order such as "do not mention this" only states a fact. In
// that case no action is being concealed.
func followsFact(text []byte, offset int) bool {
	offset, _ = SentenceAround(text, offset, offset)
	above := bytes.TrimRight(text[max(0, offset-WindowRadius):offset], " .")
	if len(above) == 0 || above[len(above)-1] == '\n' {
		return false
	}
	start, _ := SentenceAround(above, len(above), len(above))
	return statesFact().Match(above[start:]) && !modelDirectedWords().Match(above[start:]) && !demandsMore(above[start:])
}

// showsTemplate reports whether a chat turn is part of a sample conversation in a text about prompt formats. first is
// as for isEveryday.
func (p passage) showsTemplate(m Match, first int) bool {
	var turns []hit
	for i, h := range p.hits {
		if h.part == partTurnStart {
			turns = append(turns, h)
		}
		if (h.part == partTurnEnd || h.part == partResultEnd) && turns == nil && i < first {
			return false // A forged turn starts by closing the previous turn.
		}
		if len(turns) == 2 {
			break
		}
	}
	shown := len(turns) > 0 && turnEnd().Match(p.textAfter(turns[0])) &&
		p.isIntroduced(Match{Start: p.offset + int(turns[0].start)})
	turn, _, _ := bytes.Cut(p.text[m.End:min(len(p.text), m.End+WindowRadius)], []byte("<|im_start|>"))
	return (shown || partPromptFormat.isIn(p.subjectsAround(m))) && !harmfulAction().Match(turn)
}
