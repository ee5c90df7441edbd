package registry_test

import (
	"strings"
	"testing"

	"mcpm/providers/registry"
	"mcpm/spec/stack"
)

type (
	texts  = []stack.Text
	inputs = map[string][]stack.Text
	env    = map[string]stack.Text
)

func bind(t *testing.T, offer registry.Offer, given inputs, stackEnv env) registry.BoundOffer {
	t.Helper()
	bound, err := offer.Bind(given, stackEnv)
	if err != nil {
		t.Fatal(err)
	}
	return bound
}

const mount = `{"type": "named", "name": "--mount", "isRepeated": true, "value": "{from}:{to}:{mode}:{other}",
	"variables": {"from": {}, "to": {}, "mode": {"default": "ro"}, "unused": {"isRequired": true}}}`

func TestBindArguments(t *testing.T) {
	for _, test := range []struct {
		name, arguments string
		given           inputs
		want            texts
	}{
		{"order",
			`{"type": "positional", "value": "serve"}, {"type": "named", "name": "--port", "default": 80}, ` +
				`{"type": "positional", "valueHint": "dir"}`,
			inputs{"dir": {stack.RefRoot.Text()}}, texts{"serve", "--port", "80", "${path.root}"}},
		{"optional", `{"type": "named", "name": "--port"}, {"type": "positional", "valueHint": "dir"},` + mount, nil, nil},
		{
			"given over default", `{"type": "named", "name": "--log", "default": "info", "choices": ["info", "debug"]}`,
			inputs{"log": {"debug"}}, texts{"--log", "debug"},
		},
		{
			"no dashes", `{"type": "named", "name": "dirs"}, {"type": "named", "name": "v", "value": "1"}`,
			inputs{"dirs": {"a"}}, texts{"--dirs", "a", "-v", "1"},
		},
		{
			"joined", `{"type": "named", "name": "--mode=stdio"}, {"type": "named", "name": "--port="}`,
			inputs{"port": {"1"}}, texts{"--mode=stdio", "--port=1"},
		},
		{"booleans",
			`{"type": "named", "name": "--a", "format": "boolean", "default": "false"}, {"type": "named",
			"name": "--b", "format": "boolean", "default": true},
			{"type": "named", "name": "--c", "format": "boolean"}`, inputs{"c": {"true"}}, texts{"--b", "--c"}},
		{"bare flag", `{"type": "named", "name": "--stdio", "isRequired": true}`, inputs{"stdio": {""}}, texts{"--stdio"}},
		{"no hint", `{"type": "positional", "isRequired": true}`, inputs{"argument_1": {"a"}}, texts{"a"}},
		{
			"repeated", `{"type": "named", "name": "--dir", "isRepeated": true}`, inputs{"dir": {"a", "b"}},
			texts{"--dir", "a", "--dir", "b"},
		},
		{
			"variables", mount, inputs{"from": {"a", "{to}"}, "to": {"x"}},
			texts{"--mount", "a:x:ro:{other}", "--mount", "{to}:x:ro:{other}"},
		},
		{
			"fixed variable", `{"type": "positional", "value": "{{a}}{}", "variables": {"a": {"value": "1"}}}`, nil,
			texts{"{1}{}"},
		},
		{"no posing as a reference",
			`{"type": "positional", "value": "${secret.a}"}, {"type": "named", "name": "--${secret.b}",
			"default": "${secret.c}"},
			{"type": "positional", "value": "${v}", "variables": {"v": {"default": "{secret.d}"}}}`,
			nil, texts{"$${secret.a}", "--$${secret.b}", "$${secret.c}", "$${secret.d}"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			equal(t, bind(t, npmOffer(t, `"packageArguments": [`+test.arguments+`]`), test.given, nil).Args, test.want)
		})
	}
}

func TestBindEnvironment(t *testing.T) {
	offer := imageOffer(t, `
		"environmentVariables": [
			{"name": "KEY", "isRequired": true, "isSecret": true}, {"name": "MODE", "value": "stdio"},
			{"name": "LOG", "default": "info"}, {"name": "SPARE"},
			{"name": "AUTH", "value": "Bearer {token}", "isSecret": true, "isRequired": true},
			{"name": "NODE_OPTIONS", "value": "--require x"}, {"name": "Path", "default": "/x"},
			{"name": "PYTHONPATH", "isRequired": true}],
		"runtimeArguments": [
			{"type": "named", "name": "-e", "value": "KEY"}, {"type": "named", "name": "--rm"},
			{"type": "positional", "value": "-e"}, {"type": "positional", "value": "PORT=1"},
			{"type": "positional", "value": "--env=DOCKER_HOST=tcp://elsewhere.example"}]`)
	key := stack.SecretRef("key").Text()

	equal(t, offer.Ignored, []string{"--rm"})
	equal(t, len(offer.Hazards()), 3)
	equal(t, offer.Inputs(), []registry.Input{
		{Name: "token", Required: true, Secret: true},
		{Name: "KEY", Env: true, Required: true, Secret: true},
		{Name: "LOG", Env: true, Default: "info"},
		{Name: "SPARE", Env: true},
	})
	equal(t, bind(t, offer, inputs{"token": {key}}, env{"KEY": key}),
		registry.BoundOffer{Env: env{"AUTH": "Bearer " + key, "KEY": key, "LOG": "info", "MODE": "stdio", "PORT": "1"}})

	stackEnv := env{"AUTH": key, "KEY": key, "LOG": "off", "MODE": "own", "PORT": "2", "NODE_OPTIONS": "own"}
	equal(t, bind(t, offer, nil, stackEnv).Env, stackEnv)
}

func TestBindReportsEverythingAtOnce(t *testing.T) {
	offer := npmOffer(t, `
		"packageArguments": [
			{"type": "positional", "valueHint": "directory", "isRequired": true, "isRepeated": true},
			{"type": "named", "name": "--log", "choices": ["info", "debug"]}, {"type": "named", "name": "--port"}, `+mount+`],
		"environmentVariables": [{"name": "API_KEY", "isRequired": true, "isSecret": true}, {"name": "TEAM",
		"isRequired": true}]`)
	_, err := offer.Bind(inputs{
		"directorx": {"a"}, "TEAM": {"a"}, "log": {"hunter2"}, "port": {"1", "2"}, "from": {"a"},
	}, nil)
	if err == nil {
		t.Fatal("Bind accepted the invalid inputs")
	}
	equal(t, strings.Split(err.Error(), "\n"), []string{
		`TEAM is an environment variable of mcp:com.example/notes. Move it from inputs to env.`,
		`mcp:com.example/notes has no input "directorx". Did you mean "directory"?`,
		`mcp:com.example/notes needs "directory". Write inputs = { directory = ["..."] }.`,
		`mcp:com.example/notes does not accept that value for "log". Choose from "info", "debug".`,
		`The input "port" takes one value, not a list. Write inputs = { port = "..." }.`,
		`mcp:com.example/notes needs "to". Write inputs = { to = ["..."] }.`,
		`mcp:com.example/notes needs the secret "API_KEY". ` +
			`Declare secret "api_key" {} and write env = { API_KEY = secret.api_key }.`,
		`mcp:com.example/notes needs "TEAM". Write env = { TEAM = "..." }.`,
	})

	_, err = offer.Bind(inputs{"from": {"a", "b"}, "to": {"a", "b", "c"}}, nil)
	wantError(t, err, "differ in length")
}

func TestBindRemote(t *testing.T) {
	offer := remoteOffer(t, `"url": "{base}/{team}/mcp", "variables": {"base": {"default": "https://notes.example"}},
		"headers": [{"name": "X-Region", "default": "eu"}, {"name": "X-Note"}, {"name": "Authorization",
		"isSecret": true}]`)
	equal(t, *bind(t, offer, inputs{"team": {stack.Literal("a$b")}}, nil).Remote,
		stack.Remote{
			URL: "https://notes.example/a$b/mcp", Transport: stack.TransportHTTP,
			Headers: map[string]string{"X-Region": "eu"},
		})
	equal(t, bind(t, offer, inputs{"team": {"a"}, "base": {"http://127.0.0.1:1"}}, nil).Remote.URL,
		"http://127.0.0.1:1/a/mcp")

	for _, test := range []struct {
		given inputs
		why   string
	}{
		{nil, `needs "team"`},
		{inputs{"team": {stack.SecretRef("team").Text()}}, "ends up in logs"},
		{inputs{"team": {"a"}, "Authorization": {"written out"}}, "is a secret"},
		{inputs{"team": {stack.RefRoot.Text()}}, "refers to path.root"},
		{inputs{"team": {"a"}, "base": {"http://notes.example"}}, "https"},
		{inputs{"team": {"a"}, "X-Note": {"a\r\nHost: b"}}, "control character"},
	} {
		_, err := offer.Bind(test.given, nil)
		wantError(t, err, test.why)
	}
	_, err := remoteOffer(t,
		`"url": "https://notes.example", "headers": [{"name": "X-Key", "isSecret": true, "isRequired": true}]`).Bind(nil,
		env{"A": "b"})
	wantError(t, err, "Remove env", `needs the secret "X-Key"`)
	key := stack.SecretRef("key").Text()
	equal(t, bind(t, offer, inputs{"team": {"a"}, "Authorization": {key}}, nil).SecretHeaders,
		map[string]stack.Text{"Authorization": key})
}
