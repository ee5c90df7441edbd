package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply/author"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/spec/addr"
	"mcpm/spec/edit"
	"mcpm/spec/printable"
)

func addCommand() cli.Command {
	return cli.Command{
		Name: "add", Operands: "[NAME] [SOURCE[@VERSION] | URL] [-- ARG...]", MinOperands: 1, MaxOperands: -1,
		Summary: "add a server or a skill to the stack",
		LongHelp: `Adds a server block to stack.hcl and leaves the rest of the file as it is.
With a source, the words after -- are the server's arguments, and NAME defaults
to the package's. With neither source nor URL, they are its command.
${path.NAME} and ${var.NAME} in them are references, as in ${path.root}. An mcp:
source is looked up, its secrets are declared, and mcpm asks for its other inputs.

For a popular server, mcpm has a profile, and also writes the secrets, settings
and confine block that the server needs. --network, --read, --write and --socket
grant more, and give any other local server a sandbox.

A git: source or a folder is a skill. For one from npm or OCI, add --skill.`,
		Example: `mcpm add files npm:@modelcontextprotocol/server-filesystem -- '${path.root}'
mcpm add issues npm:acme-issues-mcp@^2 --secret ACME_TOKEN
mcpm add db npm:@modelcontextprotocol/server-postgres --network localhost:5432
mcpm add mcp:io.github.upstash/context7
mcpm add docs https://mcp.example.com/mcp --client cursor
mcpm add git:https://github.com/acme/skills@v1.2.0 --path skills/review
mcpm add local -- node '${path.root}/tools/server.js'`,
		SetUp: setUpAdd,
	}
}

// serverFlags declares the flags that add and try share.
func serverFlags(flags *pflag.FlagSet) *author.AddOptions {
	options := &author.AddOptions{Server: edit.Server{SecretEnv: map[string]string{}, SecretInputs: map[string]string{}}}
	server := &options.Server
	flags.StringVar(&server.Version, "version", "", "the `RANGE`, version or tag to pin")
	server.Env = cli.PairsFlag(flags, "env", "give the server a variable, as `NAME=VALUE`")
	flags.Func("secret", "pass a secret in `VARIABLE`; VARIABLE=NAME also names the secret", func(value string) error {
		variable, secret, named := strings.Cut(value, "=")
		if !named {
			secret = strings.ToLower(variable)
		}
		server.SecretEnv[variable] = secret
		return nil
	})
	server.Inputs = cli.ListsFlag(flags, "input",
		"give an mcp: or mcpb: server an input, as `NAME=VALUE`; repeat it for a list")
	flags.StringVar(&server.Via, "via", "", "run an mcp: server from this `KIND` of package or URL")
	flags.StringSliceVar(&options.Network, "network", nil, "let the server reach this `HOST`[:PORT]; can be repeated")
	return options
}

// readServer completes the options from a command's operands, and lets mcpm ask for the rest at a terminal.
func readServer(ctx context.Context, a *cli.App, options *author.AddOptions, flags *pflag.FlagSet) error {
	if terminal.IsTerminal(os.Stdin) {
		options.AskInput = func(name, description string) (string, error) {
			if description != "" {
				a.Stderr().Println(description)
			}
			return terminal.Ask(ctx, "Value of "+printable.Line(name)+": ")
		}
	}
	operands, afterDash := flags.Args(), []string(nil)
	if dash := flags.ArgsLenAtDash(); dash >= 0 {
		operands, afterDash = operands[:dash], operands[dash:]
	}
	return author.ParseOperands(&options.Server, operands, afterDash)
}

// serverOnlyFlags lists the flags of "mcpm add" that mean nothing for a skill.
var serverOnlyFlags = []string{"env", "input", "network", "no-confine", "read", "secret", "socket", "via", "write"}

func setUpAdd(a *cli.App, flags *pflag.FlagSet) cli.Action {
	options := serverFlags(flags)
	server := &options.Server
	flags.StringSliceVar(&server.Clients, "client", nil, "add it only to this `CLIENT`; can be repeated")
	flags.StringArrayVar(&options.Read, "read", nil, "let the server read this `PATH`; can be repeated")
	flags.StringArrayVar(&options.Write, "write", nil, "let the server write this `PATH`; can be repeated")
	flags.StringArrayVar(&options.Sockets, "socket", nil, "let the server use the socket at `PATH`; can be repeated")
	flags.BoolVar(&options.NoConfine, "no-confine", false, "write no confine block for the server")
	options.Vars = cli.VarFlag(flags)

	var skill edit.Skill
	isSkill := flags.Bool("skill", false, "add a skill, not a server")
	flags.StringVar(&skill.Path, "path", "", "take the skill from this `FOLDER` of its source")

	return func(ctx context.Context, operands []string) (err error) {
		hasCommandLine := flags.ArgsLenAtDash() >= 0
		*isSkill = *isSkill || skill.Path != "" || !hasCommandLine && author.NamesSkill(operands)
		if *isSkill {
			skill.Version, skill.Clients = server.Version, server.Clients
			err = author.ParseSkillOperands(&skill, operands)
			flags.Visit(func(flag *pflag.Flag) {
				if slices.Contains(serverOnlyFlags, flag.Name) {
					err = fmt.Errorf("--%s is for a server, not a skill", flag.Name)
				}
			})
		} else {
			err = readServer(ctx, a, options, flags)
		}
		if err != nil {
			return addCommand().UsageError(err.Error())
		}
		find := a.Workspace
		if a.Personal {
			find = a.PersonalWorkspace
		}
		ws, err := find()
		if err != nil {
			return err
		}
		var result author.AddResult
		added := addr.Skill(skill.Name)
		if *isSkill {
			result, err = author.AddSkill(ctx, ws, skill, options.Vars)
		} else {
			added = addr.Server(server.Name)
			result, err = author.Add(ctx, ws, *options)
		}
		if err == nil {
			a.Stdout().Added(added, result)
		}
		return err
	}
}
