package flow

import (
	"cmp"
	"slices"
	"strings"

	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/behaviour/flow/shell"
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/spec/lazy"
)

// Server is the server that a call goes to.
type Server struct {
	label.Server
	Name string
	// Stack tells apart the servers of one name in a person's own stack and in a team's.
	Stack string
	// Dir is the folder against which the server resolves paths.
	Dir string
}

// place returns the name under which the session remembers the server as a source or a destination of data.
func (s Server) place() string { return "server " + s.Stack + "/" + s.Name }

// Call describes a call of a tool.
type Call struct {
	// ID is set by a hook, and is the same before and after the call.
	ID           string
	server, tool string
	// names holds the arguments that only name a recipient or an item, and content holds the text of the others.
	content, names []byte
	// keptArguments holds the arguments after the check, unless they are long, since a result often repeats them.
	keptArguments []byte
	// links holds the URLs in content.
	links  []string
	sends  []send
	copies []shell.Copy
	result expectation
}

// send is one way in which a call carries data out.
type send struct {
	destination
	shell.Input
	// server is the place of the server that sends.
	server string
	// url is the address that is requested, if any.
	url    string
	isPush bool
	// isGuess is true if the files may just as well be a program's own settings.
	isGuess bool
}

// destination is where data goes.
type destination struct {
	audience audience
	// name is shown to the user. place identifies the destination in the session's memory, as in "host example.com". An
	// approval covers one place.
	name, place string
	// widerPlace is a place whose data the destination may receive too, such as a recipient's company.
	widerPlace string
	// repository is set for the audiences commits and ownIssues. They apply only if it is the project's repository.
	repository string
}

// expectation says what a call's result will be.
type expectation struct {
	// class says how private the result is.
	class class
	// isUntrusted is true if a stranger may have written the result, and isPrivate if it holds the user's own data.
	isUntrusted, isPrivate bool
	// isCode is true if the result is source code or a log rather than prose.
	isCode, hasCredentials bool
	// files holds the files whose content it shows. They decide its class, and may make it untrusted.
	files []string
	// minClass is the lowest class that files may give it. isTrusted keeps them from making it untrusted.
	minClass  class
	isTrusted bool
	// repository is set if the result comes from a code host such as GitHub. If it is the project's repository, the
	// result's class is output.
	repository string
	// places names where the result comes from, as in "host example.com".
	places []string
	// isPage is true if the result comes from a browser, and so from the page that it has open.
	isPage bool
	// mayComposeLinks is true if the agent could have composed a link in the result without writing it in the call.
	mayComposeLinks bool
	// mayOnlyConfirm is true for a write, whose result may be a mere confirmation. argumentWords counts the words of its
	// arguments, which the result may repeat.
	mayOnlyConfirm bool
	argumentWords  int
}

// Call describes a call of a server's tool. It returns nil if the rule has no interest in the tool.
func (s *Session) Call(server Server, tool label.Tool, arguments frame.Value) *Call {
	if tool.Labels == 0 {
		return nil
	}
	a := readArguments(arguments, tool)
	// A tool that runs a command on this machine is judged by that command, unless the flow block labels the tool.
	if a.command != "" && !server.IsRemote && tool.Stated == 0 {
		call := s.Command(server.Name, tool.Name, a.command, server.Dir)
		call.result.isUntrusted = call.result.isUntrusted || server.Network >= label.NamedHosts
		if len(call.sends) == 0 && server.Network >= label.NamedHosts {
			call.sends = []send{{destination: serviceOf(server), server: server.place()}}
		}
		call.result.places = append(call.result.places, server.place())
		return call
	}
	d := description{Session: s, server: server, tool: tool, arguments: a}
	// The paths in a call to a code host name that repository's files, and not this machine's.
	if !server.IsRemote && (a.repository() == "" || tool.Words.Has("git")) {
		for _, path := range a.paths {
			d.files = append(d.files, s.site.resolve(server.Dir, path))
		}
	}
	call := &Call{
		server: server.Name, tool: tool.Name, content: a.content, names: a.names, links: linksIn(a.content),
		copies: d.copies(), result: d.expectation(),
	}
	if tool.Labels&label.Sends != 0 {
		call.sends = d.sends()
	}
	return call
}

// description holds the facts from which [Session.Call] builds a [Call].
type description struct {
	*Session
	server Server
	tool   label.Tool
	arguments
	// files holds the resolved paths of the arguments that name files of this machine.
	files []string
}

// requestedURLs returns the addresses that the call requests. A server with a list of hosts requests no other, so a
// URL in its arguments is only a link.
func (d description) requestedURLs() []string {
	if d.server.Network == label.NamedHosts && !d.tool.IsWeb && !d.tool.IsBrowser {
		return nil
	}
	return d.urls
}

func (d description) writesFiles() bool {
	return d.tool.Writes && len(d.files) > 0 && !d.uploads() && !d.tool.IsBrowser
}

func (d description) uploads() bool {
	return d.hasAttachments || len(d.recipients) > 0 ||
		len(d.requestedURLs()) > 0 && !d.tool.Words.Has("download", "screenshot") ||
		d.tool.Words.Has("upload", "attach", "send", "post", "share", "publish")
}

// copies returns the files that the call writes. A copy without a target goes into git's index.
func (d description) copies() (copies []shell.Copy) {
	switch last := len(d.files) - 1; {
	case d.tool.Words.Has("git") && d.tool.Words.Has("add"):
		// This server stages even the files that git ignores.
		return []shell.Copy{{Input: shell.Input{Files: slices.DeleteFunc(slices.Clone(d.files), func(path string) bool {
			_, inProject := d.site.inProject(path)
			return !inProject
		})}}}
	case d.tool.Words.Has("git") && d.tool.Words.Has("commit"):
		return []shell.Copy{{}}
	case last > 0 && d.tool.Words.Has("move", "copy", "rename"):
		if d.targetIsFirst {
			return []shell.Copy{{To: d.files[0], Input: shell.Input{Files: d.files[1:]}}}
		}
		return []shell.Copy{{To: d.files[last], Input: shell.Input{Files: d.files[:last]}}}
	case d.writesFiles():
		for _, path := range d.files {
			copies = append(copies, shell.Copy{To: path})
		}
	}
	return copies
}

// sends returns each way in which the call carries data out.
func (d description) sends() (sends []send) {
	if d.tool.Words.Has("git") && d.tool.Words.Has("push") && !d.server.IsRemote {
		return []send{d.push(d.remote)}
	}
	base := send{server: d.server.place()}
	if d.uploads() {
		base.Files = d.files
	}
	for _, address := range d.requestedURLs() {
		base.destination, base.url = webDestination(address), address
		sends = append(sends, base)
	}
	base.url = ""
	if !d.tool.Reads && !d.tool.IsBrowser && !d.tool.Words.Has("draft") {
		for _, recipient := range d.recipients {
			base.destination = destination{
				audience: outside, name: recipient, place: "mailbox " + recipient, widerPlace: companyOf(recipient),
			}
			sends = append(sends, base)
		}
	}
	if sends == nil {
		base.destination = d.destination()
		// If the flow block says that a tool sends, even a place inside the account counts as outside.
		if d.tool.Stated&label.Sends != 0 && base.audience >= team && base.audience <= service {
			base.audience, base.place = outside, d.place()+" "+d.tool.Name
		}
		sends = append(sends, base)
	}
	return sends
}

func serviceOf(server Server) destination {
	return destination{audience: service, name: "the service behind " + server.Name, place: server.place()}
}

// destination returns where a call goes that has no URL and no recipient.
func (d description) destination() destination {
	switch words := d.tool.Words; {
	case d.tool.IsBrowser && d.page != "":
		return webDestination(d.page)
	case d.tool.IsBrowser:
		return destination{audience: web, name: "the page that " + d.server.Name + " has open", place: d.place() + " page"}
	case d.isLookUp(), d.writesFiles(), words.Has("draft"), words.Has("git") && len(d.files) > 0:
		return serviceOf(d.server)
	case d.repository() != "":
		return repositoryDestination(d.repository(), len(d.paths) > 0 || words.Has("push", "commit", "file", "files"))
	}
	return d.placeInAccount()
}

// placeInAccount returns the destination of a call that changes something in the server's own service.
func (d description) placeInAccount() destination {
	to := destination{audience: outside, name: d.placeName() + " in " + d.server.Name, place: d.place()}
	switch words := d.tool.Words; {
	case d.isPublic || words.Has("gist", "tweet", "publish", "public", "share", "paste", "mail", "email", "sms"):
		// Anybody may read it, so the audience stays outside.
	case d.table() != "", words.Has("comment", "comments", "reply"),
		words.Has("update") && d.placeName() != "" && !words.Has("event", "page"):
		to.audience = conversation
	case words.Has(workspaceWords...) || d.inWorkspace || words.Has("create") && words.Has("event"):
		to.audience = team
	case !d.tool.Writes && d.tool.Stated&label.Sends == 0:
		to.widerPlace = d.server.place() // Nothing says that the tool passes on what its own server has returned.
	}
	if d.placeName() == "" {
		to.name, to.place = d.tool.Name+" of "+d.server.Name, to.place+" "+d.tool.Name
	}
	return to
}

var workspaceWords = strings.Fields(`slack jira confluence notion linear asana trello airtable wiki page task story
	card memory memories entities observations`)

func repositoryDestination(repository string, isCommit bool) destination {
	to := destination{audience: ownIssues, name: repository, place: "repository " + repository, repository: repository}
	if isCommit {
		to.audience = commits
	}
	return to
}

// push returns the send of a git push to a remote's name or URL.
func (s *Session) push(remote string) send {
	remotes := s.site.Remotes()
	address := cmp.Or(remotes[cmp.Or(remote, "origin")], remote)
	if remote == "" && len(remotes) == 1 {
		for _, only := range remotes {
			address = only
		}
	}
	host, path := splitRemote(address)
	const isCommit = true
	to := repositoryDestination(path, isCommit)
	to.name, to.repository = cmp.Or(strings.TrimPrefix(host+"/"+path, "/"), "a git remote"), host+":"+path
	return send{destination: to, isPush: true}
}

var (
	tablePattern  = lazy.Regexp(`(?i)\b(?:from|into|update|join)\s+([\w."]+)`)
	changePattern = lazy.Regexp(`(?i)\b(insert|update|merge|copy|create|alter|call|notify|dblink\w*|http_\w+)\b`)
)

func (d description) isLookUp() bool {
	if d.sql != "" {
		return !changePattern().MatchString(d.sql)
	}
	return d.tool.Reads || d.tool.IsWeb && d.tool.Words.Has("search")
}

// table returns the first table that the call's SQL names, or "".
func (d description) table() string {
	if d.sql == "" {
		return ""
	}
	if found := tablePattern().FindStringSubmatch(d.sql); found != nil {
		return strings.ToLower(found[1])
	}
	return ""
}

// placeName names the channel, ticket, table or the like that the call is about.
func (d description) placeName() string {
	return strings.TrimSpace(strings.Join(d.ids, " ") + " " + d.table())
}

func (d description) place() string { return d.server.place() + " " + d.placeName() }

func (d description) expectation() expectation {
	words := d.tool.Words
	e := expectation{
		class: shared, isUntrusted: d.tool.Labels&label.Untrusted != 0, isPrivate: d.tool.Labels&label.Private != 0,
		isTrusted: d.tool.Stated&label.Untrusted != 0, isPage: d.tool.IsBrowser, places: []string{d.server.place()},
		mayOnlyConfirm: d.tool.Writes && !d.tool.IsBrowser && d.tool.Stated&label.Untrusted == 0,
		argumentWords:  countWords(d.content),
	}
	if d.placeName() != "" {
		e.places = append(e.places, d.place())
	}
	switch isStated := d.tool.Stated&label.Private != 0; {
	case len(d.requestedURLs()) > 0 && strings.HasPrefix(d.requestedURLs()[0], "file:"):
		e.files, e.isPrivate = []string{d.site.resolve("", d.requestedURLs()[0])}, true
	case len(d.files) > 0 && !d.uploads() && !d.tool.IsBrowser:
		e.files, e.isCode = d.files, words.Has("git")
	case isStated && d.repository() == "":
		// The flow block has decided whether the result is private, so no guess may lower its class.
	case len(d.requestedURLs()) > 0 && !d.tool.IsBrowser:
		e.setFromURL(d.requestedURLs()[0])
	case d.tool.IsWeb, d.tool.IsBrowser, words.Has("docs", "documentation"):
		e.class = output
	default:
		d.classifyAccount(&e)
	}
	if d.tool.IsBrowser && len(d.requestedURLs()) > 0 {
		e.places = append(e.places, "host "+hostOf(d.requestedURLs()[0]))
	}
	return e
}

// classifyAccount sets the class of a result that comes from the server's account at some service.
func (d description) classifyAccount(e *expectation) {
	words := d.tool.Words
	switch {
	case d.repository() != "":
		e.repository, e.places = d.repository(), append(e.places, "repository "+d.repository())
		// The issues of somebody else's repository are most likely public, but its files may be the user's own.
		e.isCode = !words.Has("file", "contents")
	case d.isDiagnosis():
		e.class = output
	case words.Has("log", "logs", "error", "errors", "trace", "traces", "stacktrace", "build", "pipeline", "workflow"),
		strings.Contains(strings.ToLower(d.server.Name), "sentry"), words.Has("search") && words.Has("issues", "code"):
		e.class, e.isCode = output, true
	case words.Has("issue", "issues", "ticket", "tickets", "jira", "task", "tasks", "story", "stories"):
		e.class = ticket
	case !e.isUntrusted:
		e.class = personal
	}
}

var diagnosisPattern = lazy.Regexp(`(?i)^\s*(explain|show|describe|pragma)\b`)

// isDiagnosis reports whether a call asks a database about its schema, its plans or its errors.
func (d description) isDiagnosis() bool {
	if d.sql == "" {
		return d.tool.Words.Has("explain", "schema", "schemas", "tables", "indexes", "migrations")
	}
	return diagnosisPattern().MatchString(d.sql) || len(tablePattern().FindAllString(d.sql, 2)) == 1 &&
		tools.Split(d.table()).Has("pg", "schema", "migrations", "error", "errors", "exceptions", "log", "logs")
}

// setFromURL describes the answer to a request without a sign-in.
func (e *expectation) setFromURL(address string) {
	host := hostOf(address)
	e.places = append(e.places, "host "+host)
	switch {
	case isLoopback(host):
		e.class, e.isPrivate = output, true
	case isInternal(host):
		e.class, e.isPrivate = shared, true
	default:
		e.class, e.isPrivate = public, false
	}
}
