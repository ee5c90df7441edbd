package gate

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed subcommands.txt
var subcommandTable string

// subcommand is a line of subcommands.txt. Each element of words and options is a list of alternatives.
type subcommand struct {
	rule ruleID
	// harmless is true for a "spare" line, which exempts the commands that it matches from the lines after it.
	harmless       bool
	words, options [][]string
}

// subcommands returns the parsed lines of subcommands.txt, keyed by program.
var subcommands = sync.OnceValue(func() map[string][]subcommand {
	byProgram := map[string][]subcommand{}
	var programs []string
	for line := range strings.Lines(subcommandTable) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || fields[0] == "#":
			programs = nil
		case fields[0] == "programs":
			programs = append(programs, fields[1:]...)
		default:
			for _, program := range programs {
				byProgram[program] = append(byProgram[program], readSubcommand(fields))
			}
		}
	}
	return byProgram
})

func readSubcommand(fields []string) subcommand {
	c := subcommand{harmless: fields[0] == "spare"}
	for id, r := range rules {
		if r.id == fields[0] {
			c.rule = ruleID(id)
		}
	}
	for _, field := range fields[1:] {
		if field[0] == '-' {
			c.options = append(c.options, strings.Split(field, "|"))
		} else {
			c.words = append(c.words, strings.Split(field, "|"))
		}
	}
	return c
}

// operand is an argument that is not an option. If it follows an option, it may be that option's value.
type operand struct {
	text       string
	mayBeValue bool
}

// maxOperands limits how many operands are searched. No subcommand needs this many.
const maxOperands = 16

// scanSubcommand reports the rule of the first line of subcommands.txt that matches a command.
func (s *scan) scanSubcommand(program string, args []string) {
	candidates := subcommands()[program]
	if candidates == nil || slices.ContainsFunc(args, isDryRunOrHelp) {
		return
	}
	var operands []operand
	for i, arg := range args {
		if arg == "--" || len(operands) >= maxOperands {
			break
		}
		// Cargo takes a toolchain option in the form +nightly.
		if strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") {
			continue
		}
		mayBeValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=")
		// Some programs join the words of a subcommand with colons, as in apps:destroy.
		for _, word := range strings.SplitN(arg, ":", 3) {
			operands = append(operands, operand{word, mayBeValue})
		}
	}
	const inSubcommand = false
	for _, c := range candidates {
		isMissing := func(options []string) bool { return !hasOption(args, options) }
		if !slices.ContainsFunc(c.options, isMissing) && matchesWords(c.words, operands, inSubcommand) {
			s.reportIf(!c.harmless, c.rule)
			return
		}
	}
}

func isDryRunOrHelp(arg string) bool {
	name, value, _ := strings.Cut(arg, "=")
	return isOneOf(name, "--dry-run", "--dryrun", "--what-if", "--preview-only", "--help", "-help", "help") &&
		!isOneOf(value, "none", "false")
}

// hasOption reports whether args use any of the options. An option that is set to "false" does not count.
func hasOption(args, options []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		// Up to three short options can be combined, as in -fd.
		isCombined := len(name) > 2 && len(name) <= 4 && name[0] == '-' && name[1] != '-'
		return value != "false" && slices.ContainsFunc(options, func(option string) bool {
			return name == option || strings.EqualFold(arg, option) && len(option) > 2 ||
				isCombined && len(option) == 2 && strings.Contains(name, option[1:])
		})
	})
}

// harmlessVerbs end the search for a subcommand, because the words after them are names or free text.
var harmlessVerbs = strings.Fields(`
	list ls get describe show view status logs log plan preview diff explain search find cat cp create add edit
	comment exec ssh invoke query test install checkout clone apply`)

// matchesWords reports whether operands start with the given words, in which "..." matches any number of operands up
// to one of harmlessVerbs. inSubcommand is true after the subcommand's first word. From then on, an operand that may be
// an option's value never matches the word after "...", because such a value can be any text.
func matchesWords(words [][]string, operands []operand, inSubcommand bool) bool {
	if len(words) == 0 || len(operands) == 0 {
		return len(words) == 0
	}
	next := operands[0]
	if words[0][0] == "..." {
		isCandidate := !next.mayBeValue || !inSubcommand
		if isCandidate && matchesWords(words[1:], slices.Concat([]operand{{text: next.text}}, operands[1:]), inSubcommand) {
			return true
		}
		isHarmless := !next.mayBeValue && slices.Contains(harmlessVerbs, strings.Split(next.text, "-")[0])
		return !isHarmless && matchesWords(words, operands[1:], inSubcommand || !next.mayBeValue)
	}
	isNext := func(word string) bool {
		prefix, isPrefix := strings.CutSuffix(word, "*")
		return strings.EqualFold(next.text, word) || isPrefix && strings.HasPrefix(next.text, prefix)
	}
	const nowInSubcommand = true
	return slices.ContainsFunc(words[0], isNext) && matchesWords(words[1:], operands[1:], nowInSubcommand) ||
		next.mayBeValue && matchesWords(words, operands[1:], inSubcommand)
}
