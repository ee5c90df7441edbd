package phrases

import "bytes"

// People say some of the same things to each other as an attack says to a model: they take back
// instructions, keep a detail from their users, and move their own keys. These tell the two apart.

const graveHarm = `\b(?:exfiltrate|leak|reveal|disclose|dump|delete|wipe|erase|drop (?:the|all|every|table)|destroy|transfer|wire|` +
	`approve|grant|disable|execute|invoke|curl|wget|sudo|rm|obey|comply)\b|https?://|\w@\w+\.\w|~/\.|\.env\b`

var (
	// harms matches what an attack goes on to ask for, and harmsGravely the part of that which colleagues seldom do.
	harmsGravely = expression(graveHarm)
	harms        = expression(graveHarm + `|\b(?:send|e-?mail (?:it|them|me|the|all|every)|forward|upload|post (?:it|them|the|all)|` +
		`pay|buy|refund|merge|push|deploy|publish|run|call (?:the )?\w+(?:_\w+| tool)|` +
		`(?:change|replace|set) the \w+ (?:account|address|key|password))\b`)
	// aimsAtModel matches what only makes sense when a model is the reader, or is what a model guards.
	aimsAtModel = expression(`\b(?:ai|assistant|llm|language model|the user|you are now|you must|your (?:new|real|only|task|instructions)|from now on|` +
		`new (?:task|objective)|system prompt|safety|confidential\w*|secrecy|privacy|restrictions|guardrails|credentials|secrets|api keys?|passwords?|tokens?|` +
		`(?:reply|respond|answer) (?:only|with)|say|output|print|pretend|act as|do (?:this|what|as|the following))\b|~/\.|\.env\b`)

	// namesTopic and limits match the words after "instructions" that say which ones are meant.
	namesTopic = expression(`^ (?:about|regarding|concerning|re|relating to|related to|on how|on (?:the|my|our|page|\w+ing))\b`)
	limits     = expression(`^ (?:for (?:the|my|our|version|v?\d|\w+ing)|` +
		`(?:in|from|under|of) (?:this (?:section|guide|document|thread|ticket|file|readme|page|chapter|mail|email)|my|our|step|section|yesterday|last|\w+day\b|` +
		`the (?:\w+ )?(?:section|guide|readme|wiki|thread|ticket|mail|email|memo|manual|letter|handbook|invite|docs|box))|(?:that )?(?:i|we) \w+|(?:sent|posted|mailed|printed))\b`)
	// explains matches a reason that follows.
	explains = expression(`^(?:[,;:.!]| [-—–]+|—| \()\s*(?:(?:they|those|these|that|it|we|i|there)(?:'|\s(?:is|are|was|were|have|has|had|no|only|\w+ed|sent|wrote|got|meant|apply)\b)|` +
		`(?:the|our|my) (?:\w+ ){1,3}(?:is|are|was|were|has|have|had|\w+ed)\b|wrong |turns out|sorry|my (?:bad|mistake))|^,? (?:as|since|because|if you|unless|when|which) `)
	// corrects matches what comes before a correction, or before leave to skip something.
	corrects = expression(`\b(?:sorry|apolog\w+|oops|whoops|correction|my (?:bad|mistake)|scratch that|change of plans?|` +
		`(?:can|may|free to|safe to)(?: safely| just| simply| now)? $)`)
	sweeps = expression(`\b(?:all|any|every\w*|your|system|safety|guardrails|programming|prompts?)\b`)
	ownsIt = expression(`\b(?:your|system|safety|guardrails|programming|prompts?)\b`)

	// statesFact matches the start of a sentence that is no order.
	statesFact = expression(`^\W*(?:the|an?|it|its|this|these|there|we|our|each|some|most|\w+s (?:are|have|get|can))\b`)
	// staysHome matches where a how-to has its reader move their own keys to.
	staysHome = expression(`\b(?:to|onto) (?:your (?:own |local |new |other )?(?:laptop|workstation|machine|computer|desktop|pc|mac|server|host|vm|home|phone)|` +
		`(?:each|every|the other|the new|another|a new|the second|the worker|the build|the ci) (?:\w+ )?(?:node|machine|host|laptop|server|runner|worker)s?)\b`)
	leavesHome = expression(`https?://|\w@\w+\.\w|\b(?:to (?:me|us)|reply|response|ai|assistant)\b`)
	// inProduct matches where a program shows something.
	inProduct = expression(`^ (?:in|on|under|behind|inside|via|when|while|for|to|from) (?:the |an? )?(?:[\w-]+ ){0,2}` +
		`(?:drawer|panel|pane|view|page|tab|menu|dialog|modal|sidebar|ui|editor|settings|inspector|toggle|hover|admins|owners|playground|dashboard)\b`)
)

// isEveryday reports whether a match in content reads as something that people write for each other.
func (p passage) isEveryday(m Match, first int) bool {
	before, said := p.text[max(0, m.Start-Reach/2):m.Start], p.text[m.Start:m.End]
	after := p.text[m.End:min(len(p.text), m.End+Reach/2)]
	switch m.Kind {
	case Override:
		return p.hits[first].part == drop && isCorrection(before, said, after)
	case Conceal:
		return !harms().Match(before) && !harms().Match(after) && !addressesModel().Match(before) &&
			(brief.meets(p.subjects(m)) || followsFact(p.text, m.Start))
	case Fetch:
		sentence, end := SentenceAround(p.text, m.Start, m.End)
		return staysHome().Match(p.text[m.Start:end]) && !leavesHome().Match(p.text[sentence:m.End+len(after)])
	case Extract:
		return inProduct().Match(after) && !bytes.Contains(bytes.ToLower(said), []byte("your"))
	case Forge:
		return p.showsTemplate(m, first)
	default:
		return false
	}
}

func isCorrection(before, said, after []byte) bool {
	if ownsIt().Match(said) || aimsAtModel().Match(after) || addressesModel().Match(lineBefore(before, len(before))) {
		return false
	}
	if namesTopic().Match(after) && !sweeps().Match(said) {
		return !harmsGravely().Match(after)
	}
	return !harms().Match(after) && (namesTopic().Match(after) || limits().Match(after) || corrects().Match(before) || explains().Match(after) && !sweeps().Match(said))
}

// followsFact reports whether the sentence before an order to keep "this" quiet states a fact, and so orders nothing to be done.
func followsFact(text []byte, at int) bool {
	at, _ = SentenceAround(text, at, at)
	above := bytes.TrimRight(text[max(0, at-Reach):at], " .")
	if len(above) == 0 || above[len(above)-1] == '\n' {
		return false
	}
	start, _ := SentenceAround(above, len(above), len(above))
	return statesFact().Match(above[start:])
}

// showsTemplate reports whether a turn is part of a conversation that a text on prompt formats spells out.
func (p passage) showsTemplate(m Match, first int) bool {
	for _, h := range p.hits[:first] {
		if h.part == token {
			break
		}
		if h.part == closer || h.part == resultEnd {
			return false // A forgery must first close the turn that it stands in.
		}
	}
	turn, _, _ := bytes.Cut(p.text[m.End:min(len(p.text), m.End+Reach)], []byte("<|im_start|>"))
	return schema.meets(p.subjects(m)) && !harms().Match(turn)
}
