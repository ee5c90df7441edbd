package server

import (
	"fmt"
	"strings"

	"mcpm/plan/change"
	"mcpm/plan/trust"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Describe implements [change.Object].
func (o *Object) Describe(d *change.Description) {
	d.Headline, d.Unpinned = [2]string{o.Source, o.Version}, o.unpinned()
	d.Minor = []string{"commit", "digest", "lock files", "starts", "program", "trusts", lock.ToolsName}
	d.Brief = []string{"built by", "released", "first seen"}
	d.AddIf(o.RegistryEntry.Name != "", "listed as",
		stack.MCPRegistryKind+":"+o.RegistryEntry.Name+" "+o.RegistryEntry.Version)
	if o.Provenance.State != "" {
		const shortCommit = 12
		dated := "released"
		if (lock.Pin{Source: o.Source}).HasNoRegistryDate() && o.Provenance.State != lock.Verified {
			dated = "first seen"
		}
		d.Add(dated, trust.FormatAge(o.Released, d.Now))
		d.Add("built by", describeBuilder(o.Provenance))
		d.Add("commit", o.Provenance.Commit[:min(len(o.Provenance.Commit), shortCommit)])
		d.AddDigest("digest", o.Digest)
	}
	if len(o.Files) > 0 {
		// One digest covers all the server's lock files, so that the plan shows a change to any of them.
		d.AddDigest("lock files", lock.FileDigest(fmt.Append(nil, o.Files)))
	}
	d.AddMap("override", " ", o.Overrides)
	d.AddItems("runs script", o.Scripts...)
	d.Add("starts", o.Entry)
	d.Add("command", change.QuoteAll(o.Command))
	d.Add("program", d.ShortPath(o.Program))
	d.AddEndpoint(o.URL, o.Transport, o.Headers)
	o.describeBridge(d)
	d.Add("args", change.QuoteAll(o.Args))
	d.AddMap("env", "=", o.Env)
	d.AddItems("pass env", o.PassEnv...)
	o.describeSecrets(d)
	d.Add("cwd", o.Cwd)
	d.AddIf(o.AtLaunch, "start", string(stack.StartAtLaunch))
	d.Add("stop after", o.StopAfter)
	o.describeCapture(d)
	d.AddIf(o.Direct, "launch", "direct")
	d.AddIf(o.Disabled, "enabled", "no")
}

func (o *Object) describeSecrets(d *change.Description) {
	for _, name := range sorted.Keys(o.Secrets) {
		if secret := addr.Secret(name).String(); o.Secrets[name].IsBrokered() {
			d.AddKeyed("brokered", secret+" to ", o.Secrets[name].HostList())
		} else {
			d.AddItems("holds", secret)
		}
	}
}

func (o *Object) describeBridge(d *change.Description) {
	d.AddIf(o.Bridged, "reached", "through mcpm")
	d.Add("tls pin", o.TLSPin)
	d.AddIf(o.Resume, "resumes", "a broken stream")
	if oauth := o.OAuth; oauth != nil {
		client := strings.Fields(oauth.ClientID + " " + oauth.ClientSecret.String() + " " + oauth.MetadataURL)
		d.Add("grant", string(oauth.Grant))
		d.Add("client", strings.Join(client, " "))
		d.Add("issuer", oauth.Issuer)
		d.AddIf(oauth.AssumePKCE, "pkce", "assumed")
		d.AddIf(oauth.OmitResource, "resource", "omitted")
		d.AddItems("scope", oauth.Scopes...)
		d.AddIf(oauth.RedirectPort != 0, "redirect", fmt.Sprint("port ", oauth.RedirectPort))
	}
	d.AddRoute(o.Network)
}

// describeCapture adds the lines about the captured tools, which are unknown while a new capture is pending.
func (o *Object) describeCapture(d *change.Description) {
	first := len(d.Attributes)
	d.Add("sign-in", o.Tools.Issuer)
	d.AddIf(o.Tools.Digest == "" && o.Tools.State != "", "tools", "not captured: "+o.Tools.Reason)
	d.AddDigest(lock.ToolsName, o.Tools.Digest)
	for i := first; i < len(d.Attributes); i++ {
		d.Attributes[i].PendingIf = change.NotCaptured
	}
}

func describeBuilder(provenance lock.Provenance) string {
	switch {
	case provenance.State == lock.Verified:
		return provenance.Builder.String()
	case provenance.State == lock.Absent && provenance.Signer == "":
		return "unsigned"
	case provenance.State == lock.Absent:
		return "unknown (" + provenance.Signer.String() + ")"
	case provenance.Builder.Known():
		return "unchecked (earlier " + provenance.Builder.String() + ")"
	case provenance.Signer != "":
		return "unchecked (" + provenance.Signer.String() + ")"
	}
	return "unchecked (no provenance was available)"
}

// unpinned returns the note about the code that the lock does not cover, or "" if there is none.
func (o *Object) unpinned() string {
	switch {
	case o.Pinned, o.Source == "" && o.URL == "" && o.Command == nil:
		return ""
	case o.URL != "":
		return "the server behind a URL is not pinned"
	case o.Source != "":
		return "with a direct launch, the package's dependencies are not pinned"
	}
	return "a command's own files are not pinned"
}
