package plan

import (
	"context"
	"errors"
	"slices"

	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Declare works out the desired state from a stack and the pins in pinned. It does no I/O, and its result is the
// same on every machine, because paths remain references such as ${path.root}.
func Declare(cfg config.Config, pinned resource.Desired, sources *supply.Sources) *resource.Declaration {
	d := &resource.Declaration{Desired: pinned, Config: cfg, Sources: sources}
	d.Record, d.Stack, d.Rules = state.NewRecord(stack.RefRoot.Text().String(), cfg.Name), cfg.Stack, cfg.Rules
	for _, k := range newKinds() {
		k.Declare(d)
	}
	return d
}

// bind adds the details of this checkout and machine to a declared state. It fails if Declare or Bind has found a
// mistake in the stack.
func bind(b *resource.Binding) (resource.Desired, error) {
	if !b.RepoOnly {
		b.Record.Root, b.Record.Personal = b.Workspace.Root(), b.Workspace.Personal
	}
	for _, k := range newKinds() {
		k.Bind(b)
	}
	if b.Diagnostics.HasErrors() {
		return resource.Desired{}, &diag.Error{Diagnostics: b.Diagnostics, Files: b.Config.Files}
	}
	return b.Desired, nil
}

// DesiredWithPins returns the desired state on this machine for the given pins. It asks no registry, and leaves out
// each resource whose pin is missing.
func DesiredWithPins(ws *workspace.Workspace, cfg config.Config, pins pinning.Set) (resource.Desired, error) {
	return bind(&resource.Binding{Declaration: Declare(cfg, resource.Desired{Pins: pins}, ws.Sources), Workspace: ws})
}

// Validate finds the mistakes that evaluation alone does not, such as a path outside the repository, or a server
// that one of its clients does not support.
func Validate(ws *workspace.Workspace, cfg config.Config) error {
	_, err := DesiredWithPins(ws, cfg, nil)
	return err
}

// desired pins the selected resources, and returns the desired state.
func (in inputs) desired(ctx context.Context, selected resource.Selection) (resource.Desired, error) {
	pinned, failures := in.pin(ctx, selected)
	if len(failures) > 0 {
		return resource.Desired{}, &unlockableError{failures, pinned}
	}
	return in.desiredFrom(pinned)
}

// unlockableError reports the servers that cannot be locked. others holds the pins of the rest.
type unlockableError struct {
	failures pinning.Failures
	others   resource.Desired
}

func (e *unlockableError) Error() string { return e.failures.Err().Error() }

func (e *unlockableError) Unwrap() []error { return e.failures.List() }

// pin returns a desired state that has only the pins of the selected resources. It also returns the errors of the
// servers that could not be pinned.
func (in inputs) pin(ctx context.Context, selected resource.Selection) (resource.Desired, pinning.Failures) {
	p := resource.Pinning{Config: in.config, Resolver: in.resolver, Selected: selected, Desired: new(resource.Desired)}
	for _, pinner := range implementing[resource.Pinner](newKinds()) {
		pinner.Pin(ctx, &p)
	}
	return *p.Desired, p.Failures
}

// desiredFrom completes a state that has only pins: it declares the resources, binds them to this machine, and adds the
// tools that the lock has captured.
func (in inputs) desiredFrom(pinned resource.Desired) (resource.Desired, error) {
	declared := Declare(in.config, pinned, in.ws.Sources)
	desired, err := bind(&resource.Binding{Declaration: declared, Workspace: in.ws, RepoOnly: in.repoOnly})
	if err != nil {
		return resource.Desired{}, err
	}
	return desired.WithLockedCaptures(in.resolver)
}

// desiredForApply is like desired. If the lock is damaged and an apply was interrupted, its error names that apply
// as the cause.
func (in inputs) desiredForApply(ctx context.Context, selected resource.Selection) (resource.Desired, error) {
	desired, err := in.desired(ctx, selected)
	if _, refused := errors.AsType[*finding.RefusalError](err); refused && in.ws.Checkout.Interrupted() {
		err = remedy.With(errors.New(interruptedMessage+", and left the lock half written"), interruptedRemedy)
	}
	return desired, err
}

// desiredIfLocked returns the whole desired state, and fails unless the lock matches the stack.
func (in inputs) desiredIfLocked(ctx context.Context) (resource.Desired, error) {
	if problems := in.lockMismatches(); len(problems) > 0 {
		return resource.Desired{}, mismatchError("", problems)
	}
	return in.desired(ctx, resource.Selection{})
}

// DesiredFromLock returns the desired state on this machine. It fails unless the lock matches the stack.
func DesiredFromLock(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (resource.Desired, error) {
	const repair = false
	in, err := load(ctx, ws, vars, config.ModuleResolver(ws, repair))
	if err != nil {
		return resource.Desired{}, err
	}
	return in.desiredIfLocked(ctx)
}

// TeamDesiredFromLock is like [DesiredFromLock], but returns the state that is the same on every machine.
func TeamDesiredFromLock(ctx context.Context, ws *workspace.Workspace) (resource.Desired, error) {
	const fetchModules = false
	in, err := loadCheckedOut(ctx, ws, fetchModules)
	if err != nil {
		return resource.Desired{}, err
	}
	return in.desiredIfLocked(ctx)
}

// DesiredFor returns the desired state on this machine with only one resource pinned. It fails if the stack does not
// declare that resource.
func DesiredFor(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string, address addr.Address,
) (resource.Desired, error) {
	const repair = false
	in, err := load(ctx, ws, vars, config.ModuleResolver(ws, repair))
	if err != nil {
		return resource.Desired{}, err
	}
	sameKind := slices.DeleteFunc(addressesOf(in.declareWithoutPins().Declared), func(other addr.Address) bool {
		return other.Kind() != address.Kind()
	})
	if err := resource.CheckKnown(address, sameKind); err != nil {
		return resource.Desired{}, err
	}
	return in.desired(ctx, resource.Select(address))
}

// declareWithoutPins declares the stack without pins, which is enough to know its resources.
func (in inputs) declareWithoutPins() resource.Desired {
	return Declare(in.config, resource.Desired{}, in.ws.Sources).Desired
}

func addressesOf(instances []resource.Instance) []addr.Address {
	var addresses []addr.Address
	for _, instance := range instances {
		addresses = append(addresses, instance.Address)
	}
	return addresses
}
