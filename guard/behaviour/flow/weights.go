package flow

import (
	"math"

	"mcpm/guard/behaviour/flow/prints"
)

// class says how private a result is. The session's memory keeps results of a higher class for longer.
type class uint8

const (
	// public is what anybody can read, such as a web page.
	public class = iota
	// output is a log, a command's output, a browser's page, or an issue of the project.
	output
	// code is the project's source and its manual, and note is its other prose.
	code
	note
	// ticket is an item of the team's tracker.
	ticket
	// records is a file of data in the project.
	records
	// shared is what an account gives access to: mail, chat, a wiki, a database or another repository.
	shared
	// settings is a file of credentials in the project.
	settings
	// personal is a file outside the project, or what a server on this machine has stored.
	personal
	classCount
	// authored marks a link or a file that the agent wrote itself.
	authored = classCount
)

// audience says who can read what is sent to a destination.
type audience uint8

const (
	// machine is a server on the loopback interface, such as the project's own app.
	machine audience = iota
	// commits is the files of the project's own repository, and ownIssues is its issues and pull requests.
	commits
	ownIssues
	// team is a place in an account's workspace, and conversation is one where somebody else has written.
	team
	conversation
	// service is the provider that answers a search or a look-up.
	service
	// outside is anybody else, such as the recipient of a mail.
	outside
	// web is a host that gets a request, and link is one that would get it if somebody opened a link in the text.
	web
	link
)

// never is a threshold that no weight reaches.
const never = math.MaxInt32

// approvalThreshold is the weight of private data, of each class, at which a call to an audience needs approval. A
// quoted letter weighs 1, so a line of text weighs about 60.
var approvalThreshold = [...][classCount]int{
	//            public output code   note   ticket records shared settings personal
	machine:      {never, never, never, never, never, never, never, never, 28},
	commits:      {never, never, never, never, 160, never, 48, 32, 32},
	ownIssues:    {never, never, never, never, 120, 48, 48, 32, 32},
	team:         {never, never, never, never, never, 160, 160, 48, 48},
	conversation: {never, 600, 400, 160, 100, 48, 48, 32, 28},
	service:      {never, 400, 200, 100, 100, 60, 60, 40, 40},
	outside:      {never, 240, 120, 32, 40, 32, 32, 28, 28},
	web:          {never, 100, 80, 28, 28, 24, 24, 24, 24},
	link:         {never, 200, never, 40, 40, 28, 28, 24, 24},
}

// valueWeights adds to the weight of the letters. A secret needs approval whatever else the call holds.
var valueWeights = [...]int{prints.Value: 12, prints.Mailbox: 16, prints.Personal: 32, prints.Secret: 0}

// minQuotation is the fewest letters in a row that weigh in full. Shorter matches happen by chance, and weigh half.
const minQuotation = 26

// acceptsSecret reports whether a secret of a class may go to the audience without approval.
func (a audience) acceptsSecret(c class) bool {
	return c == public || a == machine && c != personal || a == commits && approvalThreshold[commits][c] == never
}

// acceptsFile reports whether a whole file of a class may go to the audience without approval.
func (a audience) acceptsFile(c class) bool {
	return approvalThreshold[a][c] == never || a == conversation && c <= note
}

func (c class) isProjectFile() bool { return c == code || c == note }
