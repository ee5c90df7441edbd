package eval

import (
	"testing"

	"mcpm/spec/guarding"
)

func TestLocalGuardMakesTheFlowRuleStricter(t *testing.T) {
	const strict, lenient = `guard "g" { strict_flow = true }`, `guard "g" { strict_flow = false }`
	tightened := mustEvaluate(t, withLocal(options(command()+"\n"+lenient), strict))
	wantEqual(t, tightened.Guards[0].StrictFlow, true)
	wantProblem(t, withLocal(options(command()+"\n"+strict), lenient), "can only tighten")
}

func TestLocalGuardGetsTheFlowBlocksOfItsServers(t *testing.T) {
	guarded := mustEvaluate(t, withLocal(options(command(`flow { sends = ["post_*"] }`)), `guard "mine" {}`))
	wantEqual(t, guarded.Guards[0].Flows[guarded.Servers[0].Name].Sends, guarding.Patterns{"post_*"})
}
