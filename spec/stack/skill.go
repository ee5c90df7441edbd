package stack

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// GitKind is the kind of source that names a git repository, as in "git:https://HOST/PATH". Only a skill has it.
const GitKind = "git"

// Skill is a folder of instructions and scripts that clients give to their models. Exactly one of Dir and Package is
// set.
type Skill struct {
	// Name is also the name of the skill's folder in each client.
	Name string
	// Module names the module that declares the skill, if any.
	Module string
	// Dir is a slash-separated folder, relative to the stack's root.
	Dir     string
	Package *Package
	// Path is the skill's folder inside Package, or "" for the whole package.
	Path string
	// Clients holds the ids of the clients that get the skill, sorted. ClientsRange is zero unless the block lists them.
	Clients      []string
	ClientsRange hcl.Range
	// Range is the position of the block's header.
	Range hcl.Range
}

// Source returns the skill's folder or package, in the form that a source attribute has.
func (s Skill) Source() string { return Module{Dir: s.Dir, Package: s.Package}.Source() }

// SkillSourceAdvice lists the forms of a skill's source.
const SkillSourceAdvice = `Write source = "git:https://HOST/PATH", "npm:PACKAGE", "oci:REGISTRY/NAME" or "./FOLDER".`

// CheckSkillName returns an error if name cannot be the name of a skill's folder in every client.
func CheckSkillName(name string) error {
	if name == "synced" {
		return errors.New(`the folder "synced" is reserved by Claude Code; choose another name`)
	}
	return CheckName(name)
}

// SetSource sets Dir, or Package and Path, from the attributes of a skill's block. checks validates each kind of
// package. For a skill in a module, a folder is relative to the module's folder.
func (s *Skill) SetSource(
	source, version, subfolder string, checks map[string]func(Package) error, modules []Module,
) error {
	subfolder = path.Clean("./" + subfolder)
	if !fs.ValidPath(subfolder) || strings.ContainsAny(subfolder, `\:`) {
		return errors.New(`its path must be a folder inside the source, as in path = "skills/review"`)
	}
	if kind, name, _ := strings.Cut(source, ":"); checks[kind] != nil {
		s.Package = &Package{Source: Source{Kind: kind, Name: name}, Version: version}
		if subfolder != "." {
			s.Path = subfolder
		}
		return checks[kind](*s.Package)
	}
	// base is the folder that a relative source starts from. It is empty for a module from a registry.
	var base string
	if i := slices.IndexFunc(modules, func(module Module) bool { return module.Name == s.Module }); i >= 0 {
		base = modules[i].Dir
	} else if s.Module == "" {
		base = "."
	}
	switch {
	case !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") || strings.ContainsAny(source, `\:`):
		return errors.New(SkillSourceAdvice) //nolint:staticcheck // It is the detail of a diagnostic.
	case version != "":
		return errors.New("a folder has no version; remove it")
	case base == "":
		return errors.New("a published module has no folders; publish the skill with git, npm or OCI")
	}
	s.Dir = path.Join(base, source, subfolder)
	if !strings.HasPrefix(s.Dir+"/", "../") {
		s.Dir = "./" + s.Dir
	}
	return nil
}
