package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// newFlags returns a flag set with the global flags, which may appear before or after any command.
func (a *App) newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("mcpm", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.StringVarP(&a.Dir, "directory", "C", a.Dir, "")
	flags.BoolVarP(&a.Personal, "global", "g", a.Personal, "")
	flags.BoolVarP(&a.help, "help", "h", a.help, "")
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	return flags
}

// Format is the value of --format.
type Format string

// These are the formats.
const (
	TextFormat     Format = "text"
	JSONFormat     Format = "json"
	MarkdownFormat Format = "markdown"
	HTMLFormat     Format = "html"
	SARIFFormat    Format = "sarif"
)

// FormatFlag declares --format, which accepts text, json and any extra formats.
func (a *App) FormatFlag(flags *pflag.FlagSet, extra ...Format) {
	offered := append([]Format{JSONFormat}, extra...)
	var list string
	for i, name := range offered {
		if i == len(offered)-1 {
			list += " or " + string(name)
		} else {
			list += ", " + string(name)
		}
	}
	flags.Func("format", "print `FORMAT`: text (the default)"+list, func(value string) error {
		if Format(value) != TextFormat && !slices.Contains(offered, Format(value)) {
			return errors.New("use text" + list)
		}
		a.Format = Format(value)
		return nil
	})
}

// OfflineFlag declares --offline.
func (a *App) OfflineFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&a.Host.Offline, "offline", false, "do not use the network")
}

// FullFlag declares --full.
func (a *App) FullFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&a.full, "full", false, "show every detail and sentence of a new server")
}

// VarFlag declares --var, and returns the map that parsing fills.
func VarFlag(flags *pflag.FlagSet) map[string]string {
	return PairsFlag(flags, "var", "set a variable, as `NAME=VALUE`")
}

// PairsFlag declares a repeatable flag of the form NAME=VALUE, and returns the map that parsing fills. The last value
// for a name wins.
func PairsFlag(flags *pflag.FlagSet, name, usage string) map[string]string {
	pairs := map[string]string{}
	pairFunc(flags, name, usage, func(key, value string) { pairs[key] = value })
	return pairs
}

// ListsFlag is like [PairsFlag], but keeps every value for a name, in order.
func ListsFlag(flags *pflag.FlagSet, name, usage string) map[string][]string {
	lists := map[string][]string{}
	pairFunc(flags, name, usage, func(key, value string) { lists[key] = append(lists[key], value) })
	return lists
}

func pairFunc(flags *pflag.FlagSet, name, usage string, set func(key, value string)) {
	flags.Func(name, usage, func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return errors.New("write NAME=VALUE")
		}
		set(key, value)
		return nil
	})
}

// DurationFlag declares a flag that takes a length of time, such as 7d.
func DurationFlag(flags *pflag.FlagSet, duration *time.Duration, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*duration, err = stack.ParseDuration(text)
		return err
	})
}

// AppendAddress returns a function that parses an address and adds it to the list.
func AppendAddress(addresses *[]addr.Address) func(string) error {
	return func(text string) error {
		address, err := addr.Parse(text)
		*addresses = append(*addresses, address)
		return err
	}
}
