package main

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
func (a *app) newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("mcpm", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.StringVarP(&a.dir, "directory", "C", a.dir, "")
	flags.BoolVarP(&a.personal, "global", "g", a.personal, "")
	flags.BoolVarP(&a.help, "help", "h", a.help, "")
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	return flags
}

type format string

const (
	textFormat     format = "text"
	jsonFormat     format = "json"
	markdownFormat format = "markdown"
	htmlFormat     format = "html"
	sarifFormat    format = "sarif"
)

// formatFlag declares --format, which accepts text, json and any extra formats.
func (a *app) formatFlag(flags *pflag.FlagSet, extra ...format) {
	offered := append([]format{jsonFormat}, extra...)
	var list string
	for i, name := range offered {
		if i == len(offered)-1 {
			list += " or " + string(name)
		} else {
			list += ", " + string(name)
		}
	}
	flags.Func("format", "print `FORMAT`: text (the default)"+list, func(value string) error {
		if format(value) != textFormat && !slices.Contains(offered, format(value)) {
			return errors.New("use text" + list)
		}
		a.format = format(value)
		return nil
	})
}

func (a *app) offlineFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&a.host.Offline, "offline", false, "do not use the network")
}

func (a *app) fullFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&a.full, "full", false, "show every detail and sentence of a new server")
}

func varFlag(flags *pflag.FlagSet) map[string]string {
	return pairsFlag(flags, "var", "set a variable, as `NAME=VALUE`")
}

func pairsFlag(flags *pflag.FlagSet, name, usage string) map[string]string {
	pairs := map[string]string{}
	flags.Func(name, usage, func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return errors.New("write NAME=VALUE")
		}
		pairs[key] = value
		return nil
	})
	return pairs
}

func durationFlag(flags *pflag.FlagSet, duration *time.Duration, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*duration, err = stack.ParseDuration(text)
		return err
	})
}

func appendAddress(addresses *[]addr.Address) func(string) error {
	return func(text string) error {
		address, err := addr.Parse(text)
		*addresses = append(*addresses, address)
		return err
	}
}
