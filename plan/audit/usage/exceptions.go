package usage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"mcpm/guard/local"
	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/spec/diag"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
)

// maxRevisions limits how many revisions of the stack file are read.
const maxRevisions = 100

// Exception is a rule that the team has waived, or whose action it has relaxed in a guard.
type Exception struct {
	Rule string `json:"rule"`
	// Times counts the rule's waivers and overrides in the stack's history. Each renewal is counted.
	Times int `json:"times"`
	// Active is true if a waiver or an override is in force now. Its JSON name was released, so it stays.
	Active bool `json:"open"`
}

// findExceptions counts the waivers and milder actions in the current stack file and its git history, most frequent
// first. One that stays the same over several revisions is counted once.
func findExceptions(ctx context.Context, ws *workspace.Workspace, stackFile diag.File) []Exception {
	defaults := map[string]guarding.Action{}
	for _, rule := range local.Rules() {
		defaults[rule.ID] = rule.Action
	}
	found, counted := map[string]Exception{}, map[string]bool{}
	history := ws.Repo.History(ctx, filepath.Join(ws.Root(), stack.FileName), maxRevisions)
	for i, text := range slices.Concat([][]byte{stackFile.Data}, history) {
		isCurrent := i == 0
		countException := func(rule, reason string, until time.Time, expired bool) {
			exception := found[rule]
			exception.Rule, exception.Active = rule, exception.Active || isCurrent && !expired
			if key := fmt.Sprint(rule, reason, until); !counted[key] {
				counted[key] = true
				exception.Times++
			}
			found[rule] = exception
		}
		const replaceDamagedModules = false
		cfg, err := config.EvaluateDefaults(ctx, diag.File{Name: stack.FileName, Data: text},
			config.ModuleResolver(ws, replaceDamagedModules))
		if err != nil {
			continue
		}
		for _, waiver := range cfg.Waivers {
			countException(string(waiver.Rule), waiver.Reason, waiver.Until, waiver.Expired(time.Now()))
		}
		for _, guard := range cfg.Guards {
			for rule, override := range guard.Overrides {
				if defaults[rule].Stricter(override.Action) {
					countException(rule, override.Reason, override.Until, override.Expired(time.Now()))
				}
			}
		}
	}
	return append([]Exception{}, slices.SortedFunc(maps.Values(found), func(a, b Exception) int {
		return cmp.Or(cmp.Compare(b.Times, a.Times), cmp.Compare(a.Rule, b.Rule))
	})...)
}
