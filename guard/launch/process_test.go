package launch

import (
	"slices"
	"testing"

	"mcpm/spec/credential"
)

func TestRedactHidesEncodedSecrets(t *testing.T) {
	process := Process{secrets: []string{`fake "key"/1`, "first-line\nsecond-line"}}
	for _, form := range []string{
		`fake "key"/1`, `fake \"key\"/1`, "fake+%22key%22%2F1", "fake%20%22key%22%2F1", "second-line",
	} {
		if got, want := process.Redact("<"+form+">"), "<"+credential.Hidden+">"; got != want {
			t.Errorf("%s: got %s, want %s", form, got, want)
		}
	}
}

func TestRuntimeOptions(t *testing.T) {
	for _, c := range []struct {
		head        string
		options     []string
		interpreted bool
	}{
		{"console.log(1)\n", nil, true},
		{"#!/usr/bin/env node\n", nil, true},
		{"#!/usr/bin/env -S node --no-warnings\r\n", []string{"--no-warnings"}, true},
		{"#!/bin/sh\nexec node a.js\n", nil, false},
		{"\x7fELF\x02\x01\x00", nil, false},
	} {
		options, interpreted := runtimeOptions([]byte(c.head), "node")
		if interpreted != c.interpreted || interpreted && !slices.Equal(options, c.options) {
			t.Errorf("%q: got %q, %t; want %q, %t", c.head, options, interpreted, c.options, c.interpreted)
		}
	}
}
