// Package label says which tools return what strangers wrote, return private data, or can carry data out.
//
// A server's grants set the minimum labels of its tools. What the server says of a tool can only add to that, and only
// the stack's flow block can take a label away.
package label

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

// Set is a set of labels.
type Set uint8

// The labels.
const (
	Untrusted Set = 1 << iota
	Private
	Sends
)

// All lists the labels.
var All = [...]Set{Untrusted, Private, Sends}

// String returns the name of a single label, as a flow block has it.
func (s Set) String() string {
	return map[Set]string{Untrusted: "untrusted", Private: "private", Sends: "sends"}[s]
}

// Network says which hosts a server is known to reach.
type Network uint8

const (
	// UnknownHosts is for a server that runs without a sandbox, whose definitions are the only evidence.
	UnknownHosts Network = iota
	// NoHosts is for a sandbox without a network grant.
	NoHosts
	// NamedHosts is for a sandbox with a list of hosts, and for a server at a URL.
	NamedHosts
	// AnyHost is for a sandbox with the grant "*".
	AnyHost
)

// Server holds what the stack says about a server.
type Server struct {
	Network Network
	// IsRemote is true if the server runs on another machine, so that its paths name no file of this one.
	IsRemote bool
	// HasAccount is true if the server is given a secret or may sign in. HasFiles and HasSockets say what it is granted.
	HasAccount, HasFiles, HasSockets bool
	Flow                             guarding.Flow
}

// Tool holds a tool's labels, and the facts about it that say how to read a call.
type Tool struct {
	Name  string
	Words tools.Name
	// Labels holds all its labels. Stated holds the labels that the flow block explicitly gives or withholds.
	Labels, Stated Set
	// Reads is true if the tool only looks something up, and Writes if it changes something. Both are false if its name
	// and annotations leave that open.
	Reads, Writes bool
	// IsWeb is true if it fetches or searches public pages, and IsBrowser if it acts on a page that is open.
	IsWeb, IsBrowser bool
}

// Resources is the name under which a server's resources are labelled. They have each label that the flow block gives
// to any tool.
const Resources = "resources/read"

// Tool labels a tool. definition is nil if the tool is known only by its name.
func (s Server) Tool(name string, definition frame.Value) Tool {
	t := Tool{Name: name, Words: tools.Split(name)}
	var parameters tools.Name
	for parameter := range definition.Get("inputSchema").Get("properties").Members() {
		parameters = append(parameters, tools.Split(parameter.Text()).Last())
	}
	effect := tools.EffectOf(definition)
	t.Writes = t.Words.Has(writeVerbs...) || t.Words.Has(sendVerbs...) && !t.Words.Has(readVerbs...)
	t.Reads = !t.Writes && (effect == tools.ReadOnly || effect == tools.Undeclared && t.Words.Has(readVerbs...))
	t.IsBrowser = t.Words.Has(browserWords...) || s.Network == AnyHost && t.Words.Has(pageActions...)
	t.IsWeb = !t.IsBrowser && (t.Words.Has(webWords...) ||
		!s.HasAccount && (parameters.Has("url", "urls") || t.Words.Has("fetch") && s.Network != NoHosts))
	t.Labels = s.implied() | t.described(definition, parameters)
	return t.corrected(s.Flow)
}

// corrected applies a flow block. A label for which the block has a list goes to exactly the tools in that list.
func (t Tool) corrected(flow guarding.Flow) Tool {
	for i, patterns := range [...]guarding.Patterns{flow.Untrusted, flow.Private, flow.Sends} {
		if patterns != nil {
			t.Labels, t.Stated = t.Labels&^All[i], t.Stated|All[i]
		}
		if patterns.Match(t.Name) || t.Name == Resources && len(patterns) > 0 {
			t.Labels |= All[i]
		}
	}
	return t
}

// implied returns the labels that the server's grants give to every tool.
func (s Server) implied() (labels Set) {
	// Without a sandbox, a secret is the sign that the server talks to a service.
	if s.Network >= NamedHosts || s.HasSockets || s.Network == UnknownHosts && s.HasAccount {
		labels |= Untrusted | Sends
	}
	if s.HasAccount || s.HasFiles || s.HasSockets {
		labels |= Private
	}
	return labels
}

// described returns the labels that follow from a definition.
func (t Tool) described(definition frame.Value, parameters tools.Name) (labels Set) {
	description := strings.ToLower(definition.Get("description").Text())
	mentions := func(phrase string) bool { return strings.Contains(description, phrase) }
	switch {
	case t.IsWeb, t.IsBrowser, parameters.Has("url", "urls", "webhook", "endpoint", "command", "cmd"),
		string(definition.Get("annotations").Get("openWorldHint")) == "true",
		slices.ContainsFunc([]string{"the internet", "web page", "webpage", "the web ", "http request"}, mentions):
		labels |= Untrusted | Sends
	case t.Writes && (t.Words.Has(sendVerbs...) || t.Words.Has(messageNouns...)),
		parameters.Has("recipient", "recipients", "cc", "bcc"):
		labels |= Sends
	case t.Words.Has(messageNouns...), t.Words.Has("git") && t.Words.Has("pull", "clone"):
		labels |= Untrusted
	}
	// A tool that changes a file may show its content too.
	if !t.IsWeb && (!t.Writes || labels&Sends == 0 || t.IsBrowser) {
		labels |= Private
	}
	return labels
}

var (
	readVerbs = strings.Fields(`read get list search find query fetch show view describe lookup look resolve retrieve
		browse check count status diff log logs history inspect download open`)
	writeVerbs = strings.Fields(`write create add update edit delete remove set put patch insert append send save move
		rename merge fork upload publish submit reply forward`)
	// Some of these are nouns too, as in get_post.
	sendVerbs = strings.Fields(`send post publish upload push share reply forward notify submit invite tweet comment
		broadcast sms`)
	messageNouns = strings.Fields(`mail mails email emails gmail inbox issue issues comment comments ticket tickets
		message messages chat channel slack discord thread tweet tweets feed rss review reviews pr gist calendar invite`)
	webWords     = strings.Fields(`web http https url scrape crawl curl webpage website internet`)
	browserWords = strings.Fields(`browser puppeteer playwright navigate`)
	pageActions  = strings.Fields(`click fill type hover drag press evaluate snapshot screenshot page pages dialog
		console`)
)
