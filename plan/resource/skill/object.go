package skill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/change"
	"mcpm/providers/skills"
	"mcpm/providers/state"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// Object is a skill as plans show it.
type Object struct {
	Source     string          `json:"source"`
	Path       string          `json:"path,omitempty"`
	Version    string          `json:"version"`
	Digest     string          `json:"digest"`
	Provenance lock.Provenance `json:"provenance,omitzero"`
	skills.Summary
	Files   lock.Contents `json:"files"`
	Clients []string      `json:"clients,omitempty"`
	// Folders lists the skill's copies, and Drifted those of them that were changed outside mcpm.
	Folders []string `json:"folders,omitempty"`
	Drifted []string `json:"drifted,omitempty"`
}

// ObjectOf returns the form of a skill that is shown to users.
func ObjectOf(skill state.Skill) *Object {
	pin := skill.Pin
	return &Object{
		Source: pin.Source, Path: pin.Path, Version: pin.Version, Digest: pin.Digest, Provenance: pin.Provenance,
		Summary: skill.Summary, Files: pin.Contents, Clients: skill.Clients, Folders: sorted.Keys(skill.Copies),
	}
}

// grantWords gives, for each kind of grant, its label in a plan and the phrase for a skill that gains it. A skill's
// grant is something that it can run or use, such as a script or a tool.
var grantWords = map[skills.GrantKind]struct{ label, gain string }{
	skills.Tool:     {"allows", "lets the model use %s without asking"},
	skills.Hook:     {"hook", "runs a hook on %s"},
	skills.Command:  {"runs", "runs %s when it is loaded"},
	skills.Script:   {"script", "has the script %s"},
	skills.Binary:   {"binary", "has the file %s, which no scan reads"},
	skills.Download: {"downloads", "downloads what no pin covers, with %s"},
	skills.Server:   {"server", "asks for the server %s"},
	skills.Nested:   {"holds skill", "holds a further skill in %s"},
}

// Describe implements [change.Object].
func (o *Object) Describe(d *change.Description) {
	d.Headline = [2]string{o.Source, o.Version}
	d.Minor = []string{"digest"}
	d.Add("path", o.Path)
	d.AddDigest("digest", o.Digest)
	if o.Provenance.State == lock.Verified {
		d.Add("built by", o.Provenance.Builder.String())
	}
	d.Add("name", o.Name)
	d.Add("description", o.Description)
	d.Add("files", fmt.Sprint(len(o.Files)))
	for _, grant := range o.Grants {
		d.AddKeyed(grantWords[grant.Kind].label, grant.Text, "")
	}
	d.Add("clients", strings.Join(o.Clients, ", "))
	for _, folder := range o.Folders {
		d.AddKeyed("copy", d.ShortPath(folder), "")
	}
	for _, folder := range o.Drifted {
		d.AddKeyed("drift in", d.ShortPath(folder), "")
	}
	if len(o.Grants) > 0 {
		d.Unpinned = "what a skill runs is outside every sandbox and guard"
	}
}

// Origin implements [change.ThirdPartyCode].
func (o *Object) Origin() string {
	return o.Source + " " + o.Path + " " + o.Provenance.Builder.String()
}

// FolderPaths implements [change.InFolders].
func (o *Object) FolderPaths() []string { return o.Folders }

// Row implements [change.Summarized].
func (*Object) Row(c change.Change) []change.Cell {
	before, _ := c.Before.(*Object)
	after, _ := c.After.(*Object)
	old, next := cmp.Or(before, &Object{}), cmp.Or(after, &Object{})
	version, text := change.Transition(old.Version, next.Version), ""
	if old.Source != next.Source {
		version = change.Transition(strings.TrimSpace(old.Source+" "+old.Version),
			strings.TrimSpace(next.Source+" "+next.Version))
	}
	if after != nil {
		text = fmt.Sprintf("%d of %d changed", len(c.Text), max(len(next.Files), len(c.Text)))
	}
	return []change.Cell{{Heading: "Version", Text: version}, {Heading: "Files", Text: text}}
}

// widenings lists the grants that only after has.
func widenings(before, after skills.Summary) (wider []string) {
	for _, grant := range after.Grants {
		if !slices.Contains(before.Grants, grant) {
			wider = append(wider, fmt.Sprintf(grantWords[grant.Kind].gain, grant.Text))
		}
	}
	return wider
}
