package outdated

import (
	"context"
	"strings"
	"time"

	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// compareSkill returns a skill's row: its locked release, the newest that the stack allows, and the newest of all.
func compareSkill(ctx context.Context, ws *workspace.Workspace, skill stack.Skill, locked lock.Pinned) Row {
	resolve := func(want stack.Package) (lock.Pinned, error) {
		skill.Package = &want
		pinned, err := ws.Sources.ResolveSkill(ctx, skill, time.Time{})
		// A repository often holds many skills, so a commit that leaves this one as it is counts as the same release.
		if err == nil && want.Source.Kind == stack.GitKind && pinned.Pin.Contents.Digest() == locked.Pin.Contents.Digest() {
			return locked, nil
		}
		return pinned, err
	}
	want, anyVersion := *skill.Package, ""
	// A skill that is pinned to a version number is compared with the highest version, and not with the default branch
	// or the tag "latest".
	if want.Source.Kind != "npm" && locked.Pin.Tag == "" && strings.Contains(locked.Pin.Version, ".") {
		anyVersion = "*"
	}
	return compare(ctx, ws, addr.Skill(skill.Name), locked, want, anyVersion, resolve)
}
