package status

import (
	"context"
	"strings"

	"mcpm/plan"
	"mcpm/plan/workspace"
)

// Reminder returns one line that tells the user about each stack with changes that are not applied, or "" if there is
// none. It covers the stack at or above dir and the personal stack. It uses no network, and quotes nothing from either
// stack.
func Reminder(ctx context.Context, host workspace.Host, dir string) string {
	var sentences []string
	if ws, err := host.Find(dir); err == nil && !ws.Personal && isBehind(ctx, ws) {
		sentences = append(sentences,
			`This project's stack has changes that are not applied here. Run "mcpm apply" to review them.`)
	}
	if ws, err := host.FindPersonal(); err == nil && isBehind(ctx, ws) {
		sentences = append(sentences, `Your personal stack has changes that are not applied. Run "mcpm -g apply".`)
	}
	if len(sentences) == 0 {
		return ""
	}
	return "mcpm: " + strings.Join(sentences, " ")
}

// isBehind reports whether the stack has changes that are not applied. To be quick, it makes a plan only if the stack's
// files may have changed.
func isBehind(ctx context.Context, ws *workspace.Workspace) bool {
	if changed, known := ws.Checkout.StackChanged(); known && !changed || !ws.HasStack() {
		return false
	}
	s, err := plan.Status(ctx, ws, nil)
	if err != nil || s.Pending {
		return true
	}
	ws.Checkout.SetUpToDate(true)
	return false
}
