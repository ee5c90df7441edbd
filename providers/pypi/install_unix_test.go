//go:build unix

package pypi

import (
	"testing"

	"mcpm/testscripts/pypiindex"
)

func TestProgramInAWheelThatIsNotPython(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(edited(library("app", "1.0"), func(r *pypiindex.Release) {
		r.Files["app-1.0.data/scripts/app"] = []byte("#!/bin/sh\necho \"no python: $1\"\n")
	}))
	fx.wantRunning("no python: a b")
}
