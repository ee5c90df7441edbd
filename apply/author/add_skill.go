package author

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"mcpm/plan"
	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/skills"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// NamesSkill reports whether the operands of "mcpm add" can only mean a skill.
func NamesSkill(operands []string) bool {
	if len(operands) == 0 {
		return false
	}
	last := operands[len(operands)-1]
	return strings.HasPrefix(operands[0], "skill.") || strings.HasPrefix(last, stack.GitKind+":") ||
		disk.Exists(filepath.Join(last, skills.MainFile)) && strings.ContainsAny(last, `/\`)
}

// ParseSkillOperands fills in a skill from the operands of "mcpm add", which are [NAME] SOURCE[@VERSION].
func ParseSkillOperands(skill *edit.Skill, operands []string) error {
	if len(operands) == 2 {
		skill.Name, operands = strings.TrimPrefix(operands[0], "skill."), operands[1:]
	}
	if len(operands) != 1 {
		return errors.New("a skill takes a name and a source, and no arguments")
	}
	source, version := cutVersion(operands[0])
	// An @ does not start a version in a folder's name, or after the user in git@HOST:PATH and ssh://git@HOST/PATH.
	_, afterScheme, _ := strings.Cut(source, "://")
	isFolder := !strings.Contains(source, ":")
	atFollowsUser := strings.Contains(version, ":") || afterScheme != "" && !strings.Contains(afterScheme, "/")
	if isFolder || strings.HasPrefix(source, stack.GitKind+":") && atFollowsUser {
		source, version = operands[0], ""
	}
	if version != "" && skill.Version != "" {
		return errors.New("give the version once, in the source or with --version")
	}
	if strings.HasPrefix(source, "https://") {
		source = stack.GitKind + ":" + source
	} else if !strings.Contains(source, ":") {
		source = filepath.ToSlash(source)
		if !strings.HasPrefix(source, "../") {
			source = "./" + path.Clean(source)
		}
	}
	skill.Source, skill.Version = source, version+skill.Version
	// The default name is the last part of the skill's path, or else of its source.
	last := path.Base(cmp.Or(skill.Path, strings.TrimSuffix(source[strings.Index(source, ":")+1:], ".git")))
	skill.Name = cmp.Or(skill.Name, slugify(last))
	return nil
}

// AddSkill appends a skill to the stack, unless the result would not be valid. It does not contact the source.
func AddSkill(
	ctx context.Context, ws *workspace.Workspace, skill edit.Skill, vars map[string]string,
) (AddResult, error) {
	file, err := fileToExtend(ws)
	if err != nil {
		return AddResult{}, err
	}
	main := path.Join(skill.Source, skill.Path, skills.MainFile)
	if strings.HasPrefix(skill.Source, ".") && !disk.Exists(filepath.Join(ws.Root(), filepath.FromSlash(main))) {
		return AddResult{}, remedy.With(errors.New("there is no file "+main),
			"Give a skill's folder, starting at the stack's folder")
	}
	file.Data = edit.Append(file, []edit.Block{skill.Block()})
	cfg, err := config.Evaluate(ctx, ws, file, vars)
	if err == nil {
		err = plan.Validate(ws, cfg)
	}
	if err != nil {
		return AddResult{}, err
	}
	return AddResult{Text: skill.Block().String()}, save(ws, file)
}
