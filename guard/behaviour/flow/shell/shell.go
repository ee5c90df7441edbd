// Package shell says where a shell script takes data from, and where it sends it.
//
// It knows the common programs that use the network, and assumes that any other program uses it too if it is given a
// URL. It cannot see into a script file.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"mcpm/spec/credential"
)

// Script is what a script does with data.
type Script struct {
	// Reads holds the words that may name a file that it reads, and Staged those that it adds to git's index by force.
	Reads, Staged []string
	// ReadsSecrets is true if it prints variables or stored credentials, and ReadsRecords if it queries a database or a
	// cloud.
	ReadsSecrets, ReadsRecords bool
	Copies                     []Copy
	Requests                   []Request
}

// Copy is the writing of a file.
type Copy struct {
	To string
	Input
}

// Input is the data that reaches a command without being spelled out in the script.
type Input struct {
	Files []string
	// HasSecrets is true for a credential from a variable or a program, and HasRecords for the answer to a query.
	HasSecrets, HasRecords bool
}

func (in *Input) add(other Input) {
	const maxFiles = 64
	in.Files = append(slices.Clip(in.Files), other.Files[:min(len(other.Files), max(0, maxFiles-len(in.Files)))]...)
	in.HasSecrets, in.HasRecords = in.HasSecrets || other.HasSecrets, in.HasRecords || other.HasRecords
}

// Protocol says what a request's address is.
type Protocol uint8

const (
	// Web is a URL or a host. It is empty if the script computes it.
	Web Protocol = iota
	// Push is a git remote's name or URL. It is empty for the default remote.
	Push
	// Forge is OWNER/NAME of a repository at a code host, which gh or glab acts on. It is empty for the project's.
	Forge
	// Other is the name of a program whose destination is not known.
	Other
)

// Request is one use of the network.
type Request struct {
	Protocol Protocol
	Address  string
	// OnlyReads is true for a forge's command that changes nothing.
	OnlyReads bool
	// IsGuess is true for an unknown program, which may not send the files that it is given.
	IsGuess bool
	Input
}

// maxSize and maxDepth limit the scripts, and the shells inside one another, that are parsed.
const (
	maxSize  = 256 << 10
	maxDepth = 4
)

// Parse reads a script as Bash. One that is not Bash is split at spaces instead.
func Parse(script string) Script {
	r := reader{values: map[string]value{}}
	r.script(script)
	return r.Script
}

// reader follows a script's data, and collects what it finds in Script. A method that returns an [Input] returns the
// data that reaches the standard output of the part that it has read.
type reader struct {
	Script
	depth int
	// dir is the folder that the script has changed to, if any.
	dir string
	// values holds the variables that the script has assigned.
	values map[string]value
}

// value is a word or a variable, with the data that its substitutions bring in.
type value struct {
	text string
	Input
}

func (r *reader) script(source string) (out Input) {
	r.depth++
	defer func() { r.depth-- }()
	if len(source) <= maxSize && r.depth <= maxDepth && nesting(source) <= maxNesting {
		if file, err := syntax.NewParser().Parse(strings.NewReader(source), ""); err == nil {
			return r.statements(file.Stmts)
		}
	}
	words := strings.FieldsFunc(source, func(c rune) bool { return strings.ContainsRune(" \t\r\n\"'();|", c) })
	return r.unknown(words, Input{})
}

// maxNesting protects the parser's stack.
const maxNesting = 200

func nesting(source string) (deepest int) {
	depth := 0
	for _, c := range source {
		switch c {
		case '(', '{':
			depth++
		case ')', '}':
			depth = max(0, depth-1)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

func (r *reader) statements(list []*syntax.Stmt) (out Input) {
	for _, statement := range list {
		out.add(r.statement(statement, Input{}))
	}
	return out
}

// statement reads a statement whose standard input is in, and returns what reaches its standard output.
func (r *reader) statement(statement *syntax.Stmt, in Input) (out Input) {
	var targets []string
	for _, redirect := range statement.Redirs {
		switch target := r.word(redirect.Word); redirect.Op {
		case syntax.RdrIn:
			in.add(r.read(target.text))
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
			targets = append(targets, target.text)
		default:
			in.add(target.Input)
			in.add(r.word(redirect.Hdoc).Input)
		}
	}
	out = r.compound(statement.Cmd, in)
	for _, target := range targets {
		if socket, isSocket := strings.CutPrefix(target, "/dev/tcp/"); isSocket {
			r.Requests = append(r.Requests, Request{Address: socket, Input: out})
		} else if !strings.HasPrefix(target, "/dev/") {
			r.Copies = append(r.Copies, Copy{r.resolve(target), out})
		}
	}
	return out
}

func (r *reader) compound(command syntax.Command, in Input) (out Input) {
	switch command := command.(type) {
	case nil:
		return in
	case *syntax.CallExpr:
		for _, assignment := range command.Assigns {
			r.assign(assignment)
		}
		var words []string
		for _, argument := range command.Args {
			word := r.word(argument)
			words = append(words, word.text)
			in.add(word.Input)
		}
		return r.command(words, in)
	case *syntax.BinaryCmd:
		out = r.statement(command.X, in)
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			return r.statement(command.Y, out)
		}
		out.add(r.statement(command.Y, in))
		return out
	}
	syntax.Walk(command, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			out.add(r.statement(node, in))
		case *syntax.Assign:
			r.assign(node)
		case *syntax.WordIter:
			for _, item := range node.Items {
				r.values[node.Name.Value] = r.word(item)
			}
		default:
			return true
		}
		return false
	})
	return out
}

func (r *reader) assign(assignment *syntax.Assign) {
	if assignment.Name != nil && assignment.Value != nil {
		r.values[assignment.Name.Value] = r.word(assignment.Value)
	}
}

func (r *reader) word(word *syntax.Word) (v value) {
	if word == nil {
		return v
	}
	var text strings.Builder
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			text.WriteString(node.Value)
		case *syntax.SglQuoted:
			text.WriteString(node.Value)
		case *syntax.ParamExp:
			variable := r.variable(node.Param)
			text.WriteString(variable.text[:min(len(variable.text), max(0, maxSize-text.Len()))])
			v.add(variable.Input)
		case *syntax.CmdSubst:
			v.add(r.statements(node.Stmts))
		case *syntax.ProcSubst:
			v.add(r.statements(node.Stmts))
		default:
			return true
		}
		return false
	})
	v.text = text.String()
	return v
}

func (r *reader) variable(name *syntax.Lit) value {
	if name == nil {
		return value{}
	}
	if assigned, isAssigned := r.values[name.Value]; isAssigned {
		return assigned
	}
	switch {
	case name.Value == "HOME":
		return value{text: "~"}
	case name.Value == "PWD":
		return value{text: "."}
	case credential.IsCredentialName(name.Value):
		r.ReadsSecrets = true
		return value{Input: Input{HasSecrets: true}}
	}
	return value{}
}

func (r *reader) resolve(file string) string {
	if r.dir == "" || path.IsAbs(file) || strings.HasPrefix(file, "~") {
		return file
	}
	return path.Join(r.dir, file)
}

// read records that the script reads the files, and returns them as data. It skips devices and "-".
func (r *reader) read(files ...string) (in Input) {
	for _, file := range files {
		if file != "" && file != "-" && !strings.HasPrefix(file, "/dev/") {
			in.Files = append(in.Files, r.resolve(file))
		}
	}
	r.Reads = append(r.Reads, in.Files...)
	return in
}
