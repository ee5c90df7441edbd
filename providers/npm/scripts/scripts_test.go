package scripts

import (
	"testing"

	"mcpm/providers/npm/pkglock"
)

func TestAliasOrBundleCannotUseAnAllowedName(t *testing.T) {
	const alias, bundled = "node_modules/native", "node_modules/app/node_modules/native"
	locked := pkglock.Tree{"node_modules/app": {}, alias: {Name: "other"}, bundled: {InBundle: true}}
	if mayRunScripts(locked, alias, []string{"native"}) || mayRunScripts(locked, bundled, []string{"native"}) {
		t.Error("a package runs scripts under a name that it was only given")
	}
	if !mayRunScripts(locked, alias, []string{"other"}) || !mayRunScripts(locked, bundled, []string{"app", "native"}) {
		t.Error("an allowed package does not run its scripts")
	}
}
