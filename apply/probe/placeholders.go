package probe

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpm/apply/probe/placeholder"
	"mcpm/guard/launch"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/credential"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// An attempt is one way to start a server without the user's secrets and files. The attempts are tried in order.
type attempt int

const (
	// withShapedSecrets gives each secret the form that its names and description suggest.
	withShapedSecrets attempt = iota
	// withProjectFiles also uses the server's error output to choose the forms, fills in more of pass_env, creates the
	// files that the settings name, and makes the project a git repository.
	withProjectFiles
	// withPlainSecrets gives the secrets no form, because some servers go online at once if a secret looks real.
	withPlainSecrets
)

// placeholders invents a value for each of the server's secrets, and for the variables in pass_env that need one.
// Values that are paths name files in dir. A capture starts the server twice, in rounds 0 and 1, with different values.
func (s Subject) placeholders(dir string, round int) *launch.Placeholders {
	server := s.Spec.Server
	value := func(request placeholder.Request) string {
		if s.attempt == withPlainSecrets {
			return placeholder.Plain(round)
		}
		request.Dir = dir
		value := request.Value(round)
		if request.Form() == placeholder.Path {
			createFile(value)
		}
		return value
	}
	all := launch.Placeholders{Secrets: map[string]string{}, Variables: map[string]string{}}
	for _, name := range server.SecretNames() {
		request := s.request(stack.SecretRef(name).Text(), name)
		request.Description = s.Site.Record.Secrets[name].Description
		all.Secrets[name] = value(request)
	}
	for _, name := range server.PassEnv {
		request := s.request("", name)
		_, declared := server.Env[name]
		isAskedFor := s.attempt == withProjectFiles && !declared && strings.Contains(s.complaint, name)
		if credential.InVariable(name, "") || isAskedFor {
			all.Variables[name] = value(request)
		}
	}
	return &all
}

// request collects the clues from which a placeholder's form is guessed. name is the secret or variable, and text is
// how the server's settings refer to it, or "" if they do not.
func (s Subject) request(text stack.Text, name string) placeholder.Request {
	server := s.Spec.Server
	request := placeholder.Request{Server: s.Name, Complaint: s.complaint}
	if server.Package != nil {
		request.Server += " " + server.Package.Pin.Source
	}
	// A variable or option says nothing about the form of a value that is only a part of it, such as a URL's password.
	for _, variable := range sorted.Keys(server.Env) {
		if text != "" && server.Env[variable] == text {
			request.Names = append(request.Names, variable)
		}
	}
	for i, arg := range server.Args {
		if option, value, _ := strings.Cut(string(arg), "="); text != "" && value == string(text) {
			request.Names = append(request.Names, option)
		} else if text != "" && arg == text && i > 0 && strings.HasPrefix(string(server.Args[i-1]), "-") {
			request.Names = append(request.Names, string(server.Args[i-1]))
		}
	}
	request.Names = append(request.Names, name)
	return request
}

// dummyText returns the made-up path that a variable with no default has during a capture.
func dummyText(variable string) stack.Text { return stack.RefHome.Text() + stack.Literal("/"+variable) }

// withShapedVariables replaces the dummy path of each of the stack's variables that has no default with a value of a
// fitting form, if the variable seems to stand for a URL or the like.
func (s Subject) withShapedVariables(server state.Server, round int) state.Server {
	for _, name := range s.Spec.DummyVariables {
		dummy := dummyText(name)
		request := s.request(dummy, name)
		isTokenOrPath := slices.Contains([]placeholder.Form{placeholder.Token, placeholder.Path}, request.Form())
		if s.attempt == withPlainSecrets || isTokenOrPath {
			continue
		}
		server = server.WithTexts(func(text stack.Text) stack.Text {
			if before, found := strings.CutSuffix(string(text), string(dummy)); found {
				return stack.Text(before) + stack.Literal(request.Value(round))
			}
			return text
		})
	}
	return server
}

// createFile creates a file with the least content that its type allows. If that fails, the server runs without it.
func createFile(path string) {
	var content []byte
	if filepath.Ext(path) == ".json" {
		content = []byte("{}\n")
	}
	_ = disk.Write(path, content, disk.Private)
}
