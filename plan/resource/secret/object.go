package secret

import (
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// From is the source of a secret's value.
type From string

// The possible sources.
const (
	FromStore   From = "store"
	FromEnv     From = "env"
	FromCommand From = "command"
)

// Object is a secret as plans show it, without its value.
type Object struct {
	From        From     `json:"from"`
	Env         string   `json:"env,omitempty"`
	Command     []string `json:"command,omitempty"`
	Program     string   `json:"program,omitempty"`
	Description string   `json:"description,omitempty"`
	Unredacted  bool     `json:"unredacted,omitempty"`
	stack.Brokering
}

func newObject(secret state.Secret, root string) change.Object {
	return &Object{
		From:        sourceOf(secret),
		Env:         secret.Env,
		Command:     resource.ShowCommand(secret.Command, root),
		Program:     secret.Program,
		Description: secret.Description,
		Unredacted:  secret.Unredacted,
		Brokering:   secret.Brokering,
	}
}

func sourceOf(secret state.Secret) From {
	switch {
	case secret.Env != "":
		return FromEnv
	case len(secret.Command) > 0:
		return FromCommand
	}
	return FromStore
}

// Describe implements [change.Object].
func (o *Object) Describe(d *change.Description) {
	d.Headline[0] = "from " + string(o.From)
	d.Add("about", o.Description)
	d.Add("env", o.Env)
	d.Add("command", change.QuoteAll(o.Command))
	d.Add("program", d.ShortPath(o.Program))
	for _, to := range o.Hosts {
		d.AddItems("brokered to", to.String())
	}
	d.Add("header", o.Header)
	d.AddIf(o.Unredacted, "redact", "false")
}
