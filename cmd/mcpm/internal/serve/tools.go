package serve

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/plan"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

const searchLimit = 20

// tool takes at most one argument, which is text.
type tool struct {
	name, description string
	argument, meaning string
	run               func(Server, context.Context, view.Printer, string) error
}

func tools() []tool {
	return []tool{
		{
			"search", "Finds servers in the MCP registry by a word of their names.", "word", "A word, such as github.",
			Server.search,
		},
		{
			"why", "Explains a locked server's trust score and findings, or says which servers bring in a package.", "name",
			"A server of the stack, or PACKAGE[@VERSION].", Server.why,
		},
		{
			"plan", "Shows what mcpm apply would change on this machine, and what the policy refuses. It changes nothing.",
			"", "", Server.plan,
		},
		{
			"status", "Shows how each server stands in each client, and which tools a guard holds back.", "", "",
			Server.status,
		},
	}
}

func definitions() string {
	var all []string
	for _, t := range tools() {
		schema := `"properties":{}`
		if t.argument != "" {
			schema = fmt.Sprintf(`"properties":{%q:{"type":"string","description":%q}},"required":[%[1]q]`, t.argument,
				t.meaning)
		}
		all = append(all, fmt.Sprintf(
			`{"name":%q,"description":%q,"inputSchema":{"type":"object",%s},"annotations":{"readOnlyHint":true}}`, t.name,
			t.description, schema))
	}
	return "[" + strings.Join(all, ",") + "]"
}

// call returns the members of a tool's result.
func (s Server) call(ctx context.Context, name string, arguments frame.Value) (members string, known bool) {
	at := slices.IndexFunc(tools(), func(t tool) bool { return t.name == name })
	if at < 0 {
		return "", false
	}
	var text strings.Builder
	called, out := tools()[at], view.Printer{Out: &text, Home: s.Host.Machine.Home, Now: time.Now()}
	err := fmt.Errorf("%s needs the argument %q, as text", name, called.argument)
	if argument := arguments.Get(called.argument).Text(); argument != "" || called.argument == "" {
		err = called.run(s, ctx, out, argument)
	}
	if err != nil {
		out.Error(err.Error())
	}
	return fmt.Sprintf(`"content":[{"type":"text","text":%s}],"isError":%t`, frame.AppendString(nil, text.String()),
		err != nil), true
}

func (s Server) search(ctx context.Context, out view.Printer, word string) error {
	matches, err := s.Host.Search(ctx, word, searchLimit)
	if err == nil {
		out.Matches(matches)
	}
	return err
}

// look runs a question about the stack, and prints its answer unless it fails.
func look[T any](
	s Server, out view.Printer, ask func(*plan.Workspace) (T, error), show func(view.Printer, T),
) error {
	workspace, err := s.Host.Find(s.Dir)
	if err != nil {
		return err
	}
	answer, err := ask(workspace)
	out.Root = workspace.Root()
	if err == nil {
		show(out, answer)
	}
	return err
}

func (s Server) why(ctx context.Context, out view.Printer, name string) error {
	return look(s, out, func(w *plan.Workspace) (plan.Explanation, error) {
		explanation, err := w.Why(ctx, nil, name)
		withhold(nil, explanation.Findings)
		return explanation, err
	}, view.Printer.Explanation)
}

func (s Server) plan(ctx context.Context, out view.Printer, _ string) error {
	return look(s, out, func(w *plan.Workspace) (plan.Report, error) {
		planned, err := w.Plan(ctx, plan.Options{})
		for _, change := range planned.Changes {
			if change.Tools != nil {
				withhold(change.Tools.Changes, nil)
			}
		}
		withhold(nil, planned.Findings)
		return planned.Report, err
	}, view.Printer.Plan)
}

func (s Server) status(ctx context.Context, out view.Printer, _ string) error {
	return look(s, out, func(w *plan.Workspace) (plan.Status, error) {
		status, err := w.Status(ctx, nil)
		for _, server := range status.Servers {
			withhold(server.Held, nil)
		}
		return status, err
	}, view.Printer.Status)
}

// naming lists the rules whose messages hold names that a server chose.
var naming = []finding.Rule{
	finding.FirstUse, finding.PoisonedDefinition, finding.ToolCollision, finding.ToolLimit, finding.ToolShadowing,
}

// withhold takes out what other servers would tell a model. That text is shown
// for a person to judge, and here the model would be the one to read it.
func withhold(differences []pins.Difference, findings []finding.Finding) {
	for i, difference := range differences {
		const longestName = 64
		differences[i].Lines = nil
		if len(difference.Name) > longestName || strings.ContainsAny(difference.Name, " \n") {
			differences[i].Name = "(an odd name)"
		}
	}
	for i, found := range findings {
		findings[i].Output = nil
		if slices.Contains(naming, found.Rule) && found.Address.Kind() == addr.KindServer {
			findings[i].Message = found.Address.String() +
				` has a finding about its tools, which "mcpm plan" shows to a person`
		}
	}
}
