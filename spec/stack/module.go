package stack

// ModuleFileName is the name of a module's only file. A module is a reusable set of blocks that a stack includes.
const ModuleFileName = "module.hcl"

// MaxModules is how many modules a stack can have.
const MaxModules = 32

// ModuleKind is the kind of source of a module that comes from a registry.
const ModuleKind = "oci"

// Module is the source that a module block names. Exactly one of Dir and Package is set.
type Module struct {
	Name string
	// Dir is a slash-separated folder, relative to the stack's root.
	Dir     string
	Package *Package
}

// Source returns the module's folder or OCI artifact, in the form that a source attribute has.
func (m Module) Source() string {
	if m.Package != nil {
		return m.Package.Source.String()
	}
	return m.Dir
}
