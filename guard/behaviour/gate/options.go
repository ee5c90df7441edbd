package gate

import (
	"slices"
	"strings"
)

func isOneOf(word string, words ...string) bool { return slices.Contains(words, word) }

// optionSpec says which of a program's options take a value.
type optionSpec struct {
	// letters lists the short options that take a value.
	letters string
	// names lists the long options that take a value, without their dashes and separated by spaces.
	names string
	// stopsAtOperand is true if the program stops reading options at its first operand.
	stopsAtOperand bool
}

type option struct {
	// name is a letter for a short option, and the name with one leading dash for a long option.
	name, value string
}

type options []option

func (spec optionSpec) takesValue(long string) bool {
	for name := range strings.SplitSeq(spec.names, " ") {
		if name == long {
			return true
		}
	}
	return false
}

// parse splits arguments into options and operands, as getopt_long does.
func (spec optionSpec) parse(args []string) (opts options, operands []string) {
	for i := 0; i < len(args); i++ {
		arg, needsValue := args[i], false
		switch {
		case arg == "--":
			return opts, append(operands, args[i+1:]...)
		case strings.HasPrefix(arg, "--"):
			name, value, joined := strings.Cut(arg[1:], "=")
			opts, needsValue = append(opts, option{name, value}), !joined && spec.takesValue(name[1:])
		case len(arg) > 1 && arg[0] == '-':
			opts, needsValue = spec.parseGroup(opts, arg[1:])
		case spec.stopsAtOperand:
			return opts, args[i:]
		default:
			operands = append(slices.Grow(operands, len(args)-i), arg)
		}
		if needsValue && i+1 < len(args) {
			i++
			opts[len(opts)-1].value = args[i]
		}
	}
	return opts, operands
}

// maxShortOptions limits a group of short options such as -rf. No program has this many.
const maxShortOptions = 64

// parseGroup appends the options in a group such as -rf. needsValue is true if the last option's value is the next
// argument.
func (spec optionSpec) parseGroup(opts options, letters string) (_ options, needsValue bool) {
	for i := range min(len(letters), maxShortOptions) {
		if strings.IndexByte(spec.letters, letters[i]) >= 0 {
			return append(opts, option{letters[i : i+1], letters[i+1:]}), i+1 == len(letters)
		}
		opts = append(opts, option{name: letters[i : i+1]})
	}
	return opts, false
}

// is reports whether the option is one of the short letters or long names. Like most programs, it accepts an
// abbreviated long name.
func (o option) is(letters string, names ...string) bool {
	if o.name[0] != '-' || len(o.name) == 1 {
		return strings.Contains(letters, o.name)
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, o.name[1:]) })
}

// has reports whether any of the given short letters or long names was used.
func (o options) has(letters string, names ...string) bool {
	return slices.ContainsFunc(o, func(opt option) bool { return opt.is(letters, names...) })
}

// values returns the value of each use of the given short letters or long names.
func (o options) values(letters string, names ...string) (values []string) {
	for _, opt := range o {
		if opt.is(letters, names...) {
			values = append(values, opt.value)
		}
	}
	return values
}
