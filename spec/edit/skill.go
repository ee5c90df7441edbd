package edit

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
)

// Skill holds the attributes of a skill block that is about to be written.
type Skill struct {
	Name, Source, Path, Version string
	Clients                     []string
}

// Block returns the skill's block.
func (s Skill) Block() Block {
	block := Block{Kind: "skill", Name: s.Name}
	block.Set("source", String(s.Source))
	block.Set("path", String(s.Path))
	block.Set("version", String(s.Version))
	block.Set("clients", References("client", s.Clients))
	return block
}

// RemoveSkill is like [RemoveServer], for a skill.
func RemoveSkill(file diag.File, name string) (data []byte, alsoRemoved []string, err error) {
	body, err := parse(file)
	if err != nil {
		return nil, nil, err
	}
	skills := blocksOf(body, "skill")
	if skills[name] == nil {
		return nil, nil, fmt.Errorf("%s has no skill %q. %s", file.Name, name,
			diag.DidYouMean(name, sorted.Keys(skills), `Run "mcpm status" to list its skills.`))
	}
	toRemove := slices.DeleteFunc(slices.Clone(body.Blocks), func(block *hclsyntax.Block) bool {
		return block != skills[name] && !listsOnly(block, "skill."+name)
	})
	data, alsoRemoved = removeBlocks(file, body, skills[name], toRemove)
	return data, alsoRemoved, nil
}
