package grants

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/host"
	"mcpm/spec/lazy"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

const handOverAdvice = "To give the server the value itself, remove the secret's hosts"

var (
	// loginVariable and signingVariable match the variables whose values are known never to travel in an HTTP header.
	loginVariable = lazy.Regexp(`(?i)^(PGPASSWORD|(DB|DATABASE|PG|POSTGRES|POSTGRESQL|MYSQL|MARIADB|MSSQL|` +
		`MONGO|MONGODB|REDIS|SMTP|IMAP|LDAP|SSH)_(PASS|PASSWORD|PWD|URL|URI)|.*CONNECTION_STRING)$`)
	signingVariable = lazy.Regexp(`(?i)^(AWS_SECRET_ACCESS_KEY|AWS_SECRET_KEY|AZURE_STORAGE_KEY|` +
		`(.*_)?(PRIVATE_KEY|SIGNING_KEY|SIGNING_SECRET|HMAC_KEY|HMAC_SECRET|JWT_SECRET|CONSUMER_SECRET))$`)
	// urlBeforeSecret matches the part of a URL that comes before a secret in it. Its last group is empty if the secret
	// is in the URL's user name or password.
	urlBeforeSecret = lazy.Regexp(`([a-zA-Z][a-zA-Z0-9+]*)://[^\s"'/?#]*([/?#][^\s"']*)?$`)
)

// otherProtocols names what usually listens on some ports.
var otherProtocols = map[uint16]string{
	21: "FTP", 22: "SSH", 25: "mail", 80: "plain HTTP", 143: "mail", 389: "LDAP", 465: "mail", 587: "mail", 636: "LDAP",
	993: "mail", 1433: "SQL Server", 1521: "Oracle", 3306: "MySQL", 5432: "PostgreSQL", 6379: "Redis", 27017: "MongoDB",
}

// CheckBrokering returns an error for each brokered secret that cannot work for the named server. A server gets only a
// placeholder for such a secret, and mcpm puts the value into its HTTPS requests. That fails if the value cannot be
// kept from the server, or if the server needs the value itself.
//
// A plan and a launch make the same check. If the record does not yet say which sandbox this machine has, it finds
// only the problems that every machine has.
func CheckBrokering(record state.Record, name string) (problems []error) {
	server := record.Servers[name]
	for _, secretName := range sorted.Keys(record.Secrets) {
		secret := record.Secrets[secretName]
		var err error
		switch twin := unbrokeredTwin(record, server, secret); {
		case !secret.IsBrokered():
		case slices.Contains(server.PassEnv, secret.Env):
			err = remedy.With(fmt.Errorf("its pass_env hands it the value in %s", secret.Env),
				"Set that variable to %s in the server's env instead", addr.Secret(secretName))
		case !slices.Contains(server.SecretNames(), secretName):
		case twin != "":
			err = remedy.With(fmt.Errorf("%s has the same source, and hands it the value", addr.Secret(twin)),
				"Give the server only one of the two secrets")
		case server.Remote != nil:
			err = checkRemote(*server.Remote, secretName, secret.Brokering)
		default:
			if err = checkUse(server, secretName, secret.Brokering); err == nil {
				err = checkSandbox(record, name, secretName)
			}
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s cannot be brokered for %s, because %w", addr.Secret(secretName),
				addr.Server(name), err))
		}
	}
	return problems
}

// unbrokeredTwin returns the name of one of a server's secrets that has no hosts, and is read from the same variable or
// command as secret. It returns "" if there is none.
func unbrokeredTwin(record state.Record, server state.Server, secret state.Secret) string {
	for _, name := range server.SecretNames() {
		other := record.Secrets[name]
		hasSameSource := !other.Stored() && other.Env == secret.Env && slices.Equal(other.Command, secret.Command)
		if hasSameSource && !other.IsBrokered() {
			return name
		}
	}
	return ""
}

// checkRemote holds mcpm's own requests to a remote server to the same limits as those of a confined server.
func checkRemote(remote state.Remote, secret string, brokering stack.Brokering) error {
	uses := func(text stack.Text) bool { return slices.Contains(text.Refs(), stack.SecretRef(secret)) }
	if remote.OAuth != nil && uses(remote.OAuth.ClientSecret) {
		return remedy.With(errors.New("a client secret goes to whichever issuer the server names"),
			"Remove the secret's hosts")
	}
	var to host.Pattern
	if parsed, err := url.Parse(remote.URL); err == nil && parsed.Scheme == "https" {
		to, _ = host.Parse(parsed.Host) // The zero pattern matches no host.
	}
	if !brokering.Reaches(stack.Brokering{Hosts: []host.Pattern{to}}.Destinations()[0]) {
		return remedy.With(errors.New("its URL is not an https URL at one of the secret's hosts"),
			"If the value should go there, add that host to the secret's hosts")
	}
	for _, header := range sorted.Keys(remote.SecretHeaders) {
		isAllowed := func(allowed string) bool { return strings.EqualFold(allowed, header) }
		if uses(remote.SecretHeaders[header]) && !slices.ContainsFunc(brokering.Headers(), isAllowed) {
			return remedy.With(fmt.Errorf("it takes the value in the header %s", header),
				"Give the secret header = %q", header)
		}
	}
	return nil
}

// checkUse looks for signs that a server does something else with a secret than send it in an HTTP header.
func checkUse(server state.Server, secret string, brokering stack.Brokering) error {
	ref := stack.SecretRef(secret)
	var reasons []string
	for _, listed := range brokering.Hosts {
		if protocol, isOther := otherProtocols[listed.Port]; isOther {
			reasons = append(reasons, fmt.Sprintf("%s is a port for %s, and not for HTTPS", listed, protocol))
		}
	}
	texts := slices.Clone(server.Args)
	for _, variable := range sorted.Keys(server.Env) {
		texts = append(texts, server.Env[variable])
		switch {
		case !slices.Contains(server.Env[variable].Refs(), ref):
		case loginVariable().MatchString(variable):
			reasons = append(reasons, variable+" is the login of a database or another service that does not use HTTP")
		case signingVariable().MatchString(variable):
			reasons = append(reasons, variable+" is a key for signing requests, which is itself never sent")
		}
	}
	for _, text := range texts {
		before, _, found := strings.Cut(string(text), string(ref.Text()))
		switch match := urlBeforeSecret().FindStringSubmatch(before); {
		case !found || match == nil:
		case !slices.Contains([]string{"https", "wss"}, strings.ToLower(match[1])):
			reasons = append(reasons, fmt.Sprintf("it is part of a %s:// address, which does not use HTTPS", match[1]))
		case match[2] != "":
			reasons = append(reasons, "it is part of a URL's path or query, and mcpm puts a value only into a header")
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return remedy.With(errors.New(reasons[0]), handOverAdvice)
}

// checkSandbox returns an error unless the server runs in a sandbox of mcpm's own, whose connections mcpm carries.
func checkSandbox(record state.Record, server, secret string) error {
	const personalAdvice = "To give the server the value itself on this machine only, put this into %s: " +
		"secret %q { brokered = false }"
	switch name, block := record.ConfineOf(server); {
	case name == "":
		return remedy.With(errors.New("it is in no confine block"),
			"Confine it, with the secret's hosts in network. %s", handOverAdvice)
	case block.Level != "" && record.Servers[server].RunsUnderEngine():
		return remedy.With(errors.New("a container engine runs it here, so mcpm does not carry its connections"),
			personalAdvice, stack.LocalFileName, secret)
	case confine.Level(block.Level) == confine.None:
		return remedy.With(errors.New("this machine has no sandbox"), personalAdvice, stack.LocalFileName, secret)
	}
	return nil
}
