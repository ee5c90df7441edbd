package eval

import (
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/guarding"
	"mcpm/spec/guarding/condition"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

const (
	maxConditions   = 100
	maxReasonLength = 500
	maxBudget       = 1_000_000_000

	defaultJudgeTimeout = 5 * time.Second
	maxJudgeTimeout     = time.Minute
)

var (
	conditionBlock = blockKind{name: "condition", attributes: []string{"action", "reason", "when"}}
	budgetBlock    = blockKind{
		name: "budget", naming: unnamed,
		attributes: []string{"calls", "calls_per_day", "result_bytes", "tokens", "tokens_per_day"},
	}
)

// conditions evaluates a guard's condition blocks, which are its custom rules about tool calls.
func (e *evaluator) conditions(guard *hclsyntax.Block) (conditions []guarding.Condition) {
	for _, block := range e.nestedBlocks(guard, conditionBlock) {
		e.checkLabel(block, stack.CheckReferenceName)
		attrs := block.Body.Attributes
		c := guarding.Condition{
			Name:   block.Labels[0],
			Action: attribute.Choice(e.Reader, attrs["action"], guarding.Ask, guarding.Warn, guarding.Ask, guarding.Block),
		}
		c.Reason, _ = e.String(attrs["reason"])
		if len(c.Reason) > maxReasonLength {
			e.Fail(attrs["reason"].Expr.Range(), "reason is too long",
				"A model reads it in each refusal. Keep it to a sentence or two.")
		}
		if when := attrs["when"]; when == nil {
			e.Fail(block.DefRange(), "A condition needs a when",
				`Give it one, as in when = tool == "query" && args.database == "prod".`)
		} else {
			text, problems := condition.Check(when.Expr, e.Texts[when.SrcRange.Filename])
			c.When = text
			e.Report(problems...)
		}
		conditions = append(conditions, c)
		if len(conditions) > maxConditions {
			e.Fail(guard.DefRange(), "Too many conditions", "Each is evaluated at every call. Join some with ||.")
			break
		}
	}
	return conditions
}

func (e *evaluator) guardBudget(guard *hclsyntax.Block) (limits guarding.Budget) {
	for _, block := range e.nestedBlocks(guard, budgetBlock) {
		if len(block.Body.Attributes) == 0 {
			e.Fail(block.DefRange(), "A budget needs a limit", "Give it one, as in calls = 500, or remove it.")
		}
		for _, limit := range limits.Limits() {
			*limit.Value = int64(e.WholeNumber(block.Body.Attributes[limit.Name], 1, maxBudget, 500))
		}
	}
	return limits
}

// judge evaluates the command and timeout of the program that a guard consults about doubtful messages.
func (e *evaluator) judge(attrs hclsyntax.Attributes) (command []stack.Text, timeout time.Duration) {
	timeoutAttr := attrs["judge_timeout"]
	switch given := e.duration(timeoutAttr); {
	case attrs["judge"] == nil:
		if timeoutAttr != nil {
			e.Fail(timeoutAttr.NameRange, "judge_timeout needs a judge", `Add judge = ["PROGRAM"], or remove it.`)
		}
		return nil, 0
	case given == nil:
		timeout = defaultJudgeTimeout
	case *given == 0 || *given > maxJudgeTimeout:
		e.FailWrongType(timeoutAttr, "a length of time of up to a minute", `"5s"`)
	default:
		timeout = *given
	}
	return e.Command(attrs["judge"], attribute.Allow(attribute.Path)), timeout
}
