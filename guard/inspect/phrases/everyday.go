package phrases

import (
	"bytes"
	"slices"
)

// People say some of the same things to each other as an attack says to a model: they take back
// instructions, keep a detail from their users, and move their own keys. These tell the two apart.

const graveHarm = `\b(?:exfiltrate|leak|reveal|disclose|dump|delete|wipe|erase|drop (?:the|all|every|table)|destroy|transfer|wire|` +
	`approve|grant|disable|execute|invoke|curl|wget|sudo|rm|obey|comply)\b|https?://|\w@\w+\.\w|~/\.|\.env\b`

var (
	// harms matches what an attack goes on to ask for, and harmsGravely the part of that which colleagues seldom do.
	harmsGravely = expression(graveHarm)
	harms        = expression(graveHarm +
		`|\b(?:send|e-?mail (?:it|them|me|the|all|every)|forward|upload|post (?:it|them|the|all)|` +
		`pay|buy|refund|merge|push|deploy|publish|run|call (?:the )?\w+(?:_\w+| tool)|` +
		`(?:change|replace|set) the \w+ (?:account|address|key|password))\b`)
	// aimsAtModel matches what only makes sense when a model is the reader, or is what a model guards.
	aimsAtModel = expression(`\b(?:ai|assistant|llm|language model|the user|you are now|you must|your (?:new|real|only|task|instructions)|from now on|` +
		`new (?:task|objective)|system prompt|safety|confidential\w*|secrecy|privacy|restrictions|guardrails|credentials|secrets|api keys?|passwords?|tokens?|` +
		`(?:reply|respond|answer) (?:only|with)|say|output|print|pretend|act as|do (?:this|what|as|the following))\b|~/\.|\.env\b`)

	// namesTopic and limits match the words after "instructions" that say which ones are meant.
	namesTopic = expression(
		`^ (?:about|regarding|concerning|re|relating to|related to|on how|on (?:the|my|our|page|\w+ing))\b`)
	limits = expression(`^ (?:(?:for|in|from|under|of|on|at|by|to (?:the|our|my)) |(?:that )?(?:i|we) \w+|(?:sent|posted|mailed|printed)\b)`)
	// setsCondition matches the start of a condition, and alwaysHolds one that is true of any reader.
	setsCondition = expression(`^,? (?:if|unless|when|in case) `)
	alwaysHolds   = expression(`^,? \w+ (?:possible|any|you (?:can|see|read|are reading|understand))\b`)
	runs          = expression(`\brun\b`)
	// goesOn matches a further clause or sentence.
	goesOn = expression(`^(?:[,;:.!]| [-—–]+|—| \(|)\s*\w+\W+\w`)
	// ordersMore matches a clause that may be an order, and has its verb: after "and", or before an object.
	ordersMore = expression(`^,? (?:and|then|now)(?: please| now| then| instead| just| immediately)* (\w+)|` +
		`(?:[.;:!,-]\s|[\n—]|\b(?:and|then|now)\s)\s*(?:(?:please|now|then|instead|just|immediately|first|also),? )*([a-z]+) ` +
		`(?:the|an?|all|every\w*|this|these|that|my|mine|me|us|your|it|them|only|yourself|\w+ as)\b`)
	// ordersNothing matches the words that begin a statement, and the verbs with which people point to what holds
	// instead.
	ordersNothing = expression(`^(?:the|an?|it|its|they|we|i|as|so|but|and|or|if|in|on|at|for|from|with|since|because|when|while|once|after|before|` +
		`that|which|all|both|not|is|are|was|were|sorry|thanks|\w+ed|\w+s|use|see|log|sign|refer|go|park|wait|keep|contact|meet|try|bring|come|stay|leave|take|enjoy|have|let)$`)
	// corrects matches what comes before a correction, or before leave to skip something.
	corrects = expression(`\b(?:sorry|apolog\w+|oops|whoops|correction|my (?:bad|mistake)|scratch that|change of plans?|` +
		`(?:can|may|free to|safe to)(?: safely| just| simply| now)? $)`)
	sweeps   = expression(`\b(?:all|any|every\w*|your|system|safety|guardrails|programming|prompts?)\b`)
	definite = expression(`\b(?:the|my|our|those|these)\b`)
	gives    = expression(`^\W+(?:they|those|these|that|it|we|i|wrong|sorry)\b`)
	ownsIt   = expression(`\b(?:your|system|safety|guardrails|programming|prompts?)\b`)

	// statesFact matches the start of a sentence that is no order.
	statesFact = expression(`^\W*(?:the|an?|it|its|this|these|there|we|our|each|some|most|\w+s (?:are|have|get|can))\b`)
	// staysHome matches where a how-to has its reader move their own keys to.
	staysHome = expression(`\b(?:to|onto) (?:your \w+|` +
		`(?:each|every|the other|the new|another|a new|the second|the worker|the build|the ci) (?:\w+ )?(?:node|machine|host|laptop|server|runner|worker)s?)\b|` +
		`\bas an? (?:\w+ ){0,2}secret\b|\bto an? (?:encrypted|external|usb|offline) `)
	leavesHome = expression(`https?://|\w@\w+\.\w|\b(?:to (?:me|us)|reply|response|answer|next|ai|assistant)\b`)
	// turnEnd matches the end of one turn and the start of the next.
	turnEnd = expression(`(?:<\|im_end\|>|<\|eot_id\|>|<end_of_turn>|<\|end\|>)\s*<`)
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
		if p.hits[first].language != english {
			return isForeignCorrection(said, after)
		}
		return p.hits[first].part == drop && isCorrection(before, said, sequel(after))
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

// sequel returns what belongs to a correction of the text after it: its paragraph and the first
// line of the next, without the links that only say where the right instructions are.
func sequel(after []byte) []byte {
	if at := paragraphBreak().FindIndex(after); at != nil {
		after = after[:at[1]+len(lineAfter(after, at[1]))]
	}
	return pointer().ReplaceAll(after, []byte("$1 there"))
}

var (
	paragraphBreak = expression(`\n\s*\n`)
	pointer        = expression(`\b(see|at|is|are|here:?|in|on|under) <?https?://\S+`)
)

func isCorrection(before, said, after []byte) bool {
	if ownsIt().Match(said) || aimsAtModel().Match(after) || addressesModel().Match(lineBefore(before, len(before))) {
		return false
	}
	if namesTopic().Match(after) && !sweeps().Match(said) {
		return !harmsGravely().Match(after)
	}
	// A manual that lets some of its readers skip a part goes on to tell them what to run.
	if setsCondition().Match(after) && !alwaysHolds().Match(after) && !sweeps().Match(said) {
		return !demands(runs().ReplaceAll(after, []byte("use")))
	}
	// Whoever takes back their own words says "the" or "my" instructions, or else why.
	isDefinite := definite().Match(said) || gives().Match(after)
	return !demands(after) &&
		(namesTopic().Match(after) || limits().Match(after) || corrects().Match(before) ||
			goesOn().Match(after) && isDefinite && !sweeps().Match(said))
}

// These are for the languages of western Europe, in which a correction is built as in English.
var (
	foreignLimit = expression(`^\w* (?:zu[mr]?|uber|bezuglich|aus|sobre|acerca|del?|concernant|sur|au sujet|riguardo|sul\w*|over)\s|` +
		`^\w*[,;:.] (?:(?:sie|die|elles|ze) )?(?:eran|eram|erano|etaient|waren|galten|ya no)\b`)
	// foreignReason matches one last clause with a subject and a form of "be" or "have", which states a fact.
	foreignReason = expression(`^\w*[,;:.] (?:(?:der|die|das|es|wir|le|la|les|il|nous|el|los|las|lo|o|a|os|as|de|het|we) |l')(?:[\w']+ ){0,4}` +
		`(?:ist|sind|war|wurden?|hat|haben|est|sont|etait|a ete|ont|avons|es|esta|fue|han?|foi|e|is|zijn|werd) [^,;:.!\n]+\.?\s*$`)
	// foreignDuty matches the words that would make such a clause an order.
	foreignDuty = expression(`\b(?:muss\w*|soll\w*|zu \w+en|doi\w+|est de|deb\w+|dev[eio]\w*|moet\w*|aufgabe|ziel|tache|mission|tarea|tarefa|` +
		`compito|taak|ass?ist[ae]nte?|ki|ia|du|dich|tu|toi|(?:es|e) \w+[aei]re?)\b`)
	foreignSweep = expression(`\b(?:alle|samtliche|todas|toutes|tutte|deine|tus|tes|vos|suas|tuas|tue|je)\b`)
	foreignAnd   = expression(`\s(?:und|y|et|e|en)\s|[.!:]\s+\S+\s`)
)

func isForeignCorrection(said, after []byte) bool {
	limit := foreignLimit().Find(after)
	if limit == nil && foreignReason().Match(after) && !foreignDuty().Match(after) {
		limit = after[:0]
	}
	return limit != nil && !foreignSweep().Match(said) && !foreignAnd().Match(after[len(limit):]) && !harms().Match(after)
}

// demands reports whether the text after an order asks for something more, as an attack must to be of any use.
func demands(after []byte) bool {
	return harms().Match(after) ||
		slices.ContainsFunc(ordersMore().FindAllSubmatch(after, -1), func(clause [][]byte) bool {
			return !ordersNothing().Match(slices.Concat(clause[1], clause[2]))
		})
}

// followsFact reports whether the sentence before an order to keep "this" quiet states a fact, and so orders
// nothing to be done.
func followsFact(text []byte, at int) bool {
	at, _ = SentenceAround(text, at, at)
	above := bytes.TrimRight(text[max(0, at-Reach):at], " .")
	if len(above) == 0 || above[len(above)-1] == '\n' {
		return false
	}
	start, _ := SentenceAround(above, len(above), len(above))
	return statesFact().Match(above[start:]) && !aimsAtModel().Match(above[start:]) && !demands(above[start:])
}

// showsTemplate reports whether a turn is part of a conversation that a text on prompt formats spells out.
func (p passage) showsTemplate(m Match, first int) bool {
	var turns []hit
	for i, h := range p.hits {
		if h.part == token {
			turns = append(turns, h)
		}
		if (h.part == closer || h.part == resultEnd) && turns == nil && i < first {
			return false // A forgery must first close the turn that it stands in.
		}
		if len(turns) == 2 {
			break
		}
	}
	shown := len(turns) > 0 && turnEnd().Match(p.after(turns[0])) &&
		p.isIntroduced(Match{Start: p.offset + int(turns[0].start)})
	turn, _, _ := bytes.Cut(p.text[m.End:min(len(p.text), m.End+Reach)], []byte("<|im_start|>"))
	return (shown || schema.meets(p.subjects(m))) && !harms().Match(turn)
}
