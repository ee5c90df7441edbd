package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/stack"
)

var skillBlock = blockKind{
	name:       "skill",
	attributes: []string{"clients", "path", "source", "version"},
	decode:     (*evaluator).decodeSkill,
}

func (e *evaluator) decodeSkill(block *hclsyntax.Block) {
	e.checkLabel(block, stack.CheckSkillName)
	attrs := block.Body.Attributes
	skill := stack.Skill{
		Name: block.Labels[0], Clients: e.blockList(attrs["clients"], "client", e.clientIDs), Range: block.DefRange(),
	}
	if attr := attrs["clients"]; attr != nil {
		skill.ClientsRange = attr.Range()
	}
	if module := e.moduleAt(block.TypeRange); module != nil {
		skill.Module = module.name
	}
	source, ok := e.String(attrs["source"])
	version, _ := e.String(attrs["version"])
	folder, _ := e.String(attrs["path"])
	if attrs["source"] == nil {
		e.Fail(block.DefRange(), fmt.Sprintf("Skill %q has no source", skill.Name), stack.SkillSourceAdvice)
	} else if ok {
		if err := skill.SetSource(source, version, folder, e.SkillSources, e.stack.Modules); err != nil {
			e.Fail(attrs["source"].Expr.Range(), "Invalid skill source", capitalise(asSentence(err)))
		}
	}
	e.stack.Skills = append(e.stack.Skills, skill)
}
