//go:build real && linux

package real

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/testscripts/standin"
)

const (
	fakeToken = "fake-token-of-the-tester"
	bearer    = "Authorization: Bearer " + fakeToken
)

// tokenIn returns the secrets of a server that takes one token.
func tokenIn(variable string) map[string]string { return map[string]string{variable: fakeToken} }

// endpoint returns the routes of a service with one endpoint, which requires a header.
func endpoint(pattern, header, body string) []standin.Route {
	return []standin.Route{{Pattern: pattern, Header: header, Body: body}}
}

// serviceRows returns the servers that call a service on the internet. Each stand-in answers with the fields that the
// server's own code reads.
func serviceRows() []serverRow { return slices.Concat(searchRows(), developmentRows(), businessRows()) }

func searchRows() []serverRow {
	const (
		query  = `{"query":"lighthouses"}`
		title  = "A history of lighthouses"
		result = `"title":"` + title + `","url":"https://www.example.com/history"`
	)
	brave := endpoint("GET api.search.brave.com/res/v1/web/search", "X-Subscription-Token: "+fakeToken,
		`{"type":"search","web":{"results":[{`+result+`,"description":"From fire to lens."}]}}`)
	return []serverRow{{
		name: "context7", source: "npm:@upstash/context7-mcp@4.1.1", quick: true,
		addArgs: []string{"--secret", "CONTEXT7_API_KEY"}, secrets: tokenIn("CONTEXT7_API_KEY"),
		routes: endpoint("GET context7.com/api/v2/libs/search", bearer,
			`{"results":[{"id":"/acme/beacon","title":"Beacon","description":"Signals for ships","totalSnippets":12}]}`),
		calls: []rowCall{{"resolve-library-id", `{"libraryName":"beacon","query":"signals"}`, "/acme/beacon"}},
	}, {
		name: "brave", source: "npm:@brave/brave-search-mcp-server@2.1.4", secrets: tokenIn("BRAVE_API_KEY"),
		routes: brave, calls: []rowCall{{"brave_web_search", query, title}},
	}, {
		name: "brave-reference", source: "npm:@modelcontextprotocol/server-brave-search@0.6.2",
		secrets: tokenIn("BRAVE_API_KEY"), routes: brave, calls: []rowCall{{"brave_web_search", query, title}},
	}, {
		name: "tavily", source: "npm:tavily-mcp@0.2.22", secrets: tokenIn("TAVILY_API_KEY"), holdsSecrets: true,
		routes: endpoint("POST api.tavily.com/search", bearer, `{"results":[{`+result+`,"content":"From fire to lens."}]}`),
		calls:  []rowCall{{"tavily_search", query, title}},
	}, {
		name: "exa", source: "npm:exa-mcp-server@3.4.1", secrets: tokenIn("EXA_API_KEY"),
		routes: endpoint("POST api.exa.ai/search", "X-Api-Key: "+fakeToken, `{"results":[{"id":"1",`+result+`}]}`),
		calls:  []rowCall{{"web_search_exa", query, title}},
	}, {
		name: "perplexity", source: "npm:@perplexity-ai/mcp-server@1.2.1", secrets: tokenIn("PERPLEXITY_API_KEY"),
		routes: endpoint("POST api.perplexity.ai/search", bearer, `{"results":[{`+result+`}]}`),
		calls:  []rowCall{{"perplexity_search", query, title}},
	}, {
		name: "firecrawl", source: "npm:firecrawl-mcp@3.26.0", condaRuntime: true, secrets: tokenIn("FIRECRAWL_API_KEY"),
		routes: endpoint("POST api.firecrawl.dev/v2/map", bearer, `{"success":true,"links":[{`+result+`}]}`),
		calls:  []rowCall{{"firecrawl_map", `{"url":"https://www.example.com"}`, "www.example.com/history"}},
	}, {
		name: "searxng", source: "npm:mcp-searxng@2.4.0", condaRuntime: true,
		addArgs: []string{"--env", "SEARXNG_URL=https://search.example.com"},
		routes: endpoint("GET search.example.com/search", "",
			`{"query":"lighthouses","results":[{`+result+`,"content":"From fire to lens.","score":1}]}`),
		calls: []rowCall{{"searxng_web_search", query, title}},
	}, {
		name: "google-maps", source: "npm:@modelcontextprotocol/server-google-maps@0.6.2",
		secrets: tokenIn("GOOGLE_MAPS_API_KEY"), holdsSecrets: true,
		routes: []standin.Route{{
			Pattern: "GET maps.googleapis.com/maps/api/geocode/json", Query: "key=" + fakeToken,
			Body: `{"status":"OK","results":[{"place_id":"1","formatted_address":"Longstone, Farne Islands",
				"geometry":{"location":{"lat":55.64,"lng":-1.61}}}]}`,
		}},
		calls: []rowCall{{"maps_geocode", `{"address":"Longstone"}`, "Farne Islands"}},
	}}
}

func developmentRows() []serverRow {
	const issue = "The lamp flickers"
	return []serverRow{{
		name: "github", source: "npm:@modelcontextprotocol/server-github@2025.4.8",
		secrets: tokenIn("GITHUB_PERSONAL_ACCESS_TOKEN"),
		routes:  endpoint("GET api.github.com/repos/acme/lamp/issues/7", bearer, `{"number":7,"title":"`+issue+`"}`),
		calls:   []rowCall{{"get_issue", `{"owner":"acme","repo":"lamp","issue_number":7}`, issue}},
	}, {
		name: "gitlab", source: "npm:@zereight/mcp-gitlab@2.1.64", secrets: tokenIn("GITLAB_PERSONAL_ACCESS_TOKEN"),
		routes: endpoint("GET gitlab.com/api/v4/projects/7/labels", bearer, `[{"id":1,"name":"needs-paint"}]`),
		calls:  []rowCall{{"list_labels", `{"project_id":"7"}`, "needs-paint"}},
	}, {
		name: "gitlab-reference", source: "npm:@modelcontextprotocol/server-gitlab@2025.4.25",
		secrets: tokenIn("GITLAB_PERSONAL_ACCESS_TOKEN"),
		routes: endpoint("GET gitlab.com/api/v4/projects/7/repository/files/NOTES", bearer,
			`{"file_name":"NOTES","file_path":"NOTES","size":17,"encoding":"base64","content":"`+inBase64(issue)+`",
				"content_sha256":"1","ref":"main","blob_id":"2","last_commit_id":"3"}`),
		calls: []rowCall{{"get_file_contents", `{"project_id":"7","file_path":"NOTES","ref":"main"}`, issue}},
	}, {
		name: "sentry", source: "npm:@sentry/mcp-server@0.39.0", condaRuntime: true,
		secrets: tokenIn("SENTRY_ACCESS_TOKEN"),
		routes:  endpoint("GET sentry.io/api/0/organizations/", bearer, `[{"id":"1","slug":"acme-lights","name":"Acme"}]`),
		calls:   []rowCall{{"find_organizations", `{}`, "acme-lights"}},
	}, {
		name: "supabase", source: "npm:@supabase/mcp-server-supabase@0.13.0", probed: true,
		secrets: tokenIn("SUPABASE_ACCESS_TOKEN"),
		routes: slices.Concat(
			// The description of one tool includes this schema.
			endpoint("supabase.com/docs/api/graphql", "", `{"data":{"schema":"type Query { schema: String }"}}`),
			endpoint("GET api.supabase.com/v1/organizations", bearer, `[{"id":"1","slug":"acme-lights","name":"Acme"}]`),
		),
		calls: []rowCall{{"list_organizations", `{}`, "acme-lights"}},
	}, {
		name: "circleci", source: "npm:@circleci/mcp-server-circleci@0.20.0", secrets: tokenIn("CIRCLECI_TOKEN"),
		routes: endpoint("GET circleci.com/api/private/me/followed-projects", "Circle-Token: "+fakeToken,
			`{"items":[{"name":"lamp","slug":"gh/acme/lamp","vcs_type":"github"}],"next_page_token":null}`),
		calls: []rowCall{{"list_followed_projects", `{"params":{}}`, "gh/acme/lamp"}},
	}, {
		name: "datadog", source: "npm:@winor30/mcp-server-datadog@1.8.0",
		secrets: map[string]string{"DATADOG_API_KEY": fakeToken, "DATADOG_APP_KEY": "fake-application-key"},
		routes: slices.Concat(
			endpoint("GET api.datadoghq.com/api/v1/dashboard", "DD-API-KEY: "+fakeToken,
				`{"dashboards":[{"id":"abc-def-ghi","title":"Lamp temperature"}]}`),
			endpoint("GET api.datadoghq.com/api/v1/dashboard/abc", "DD-APPLICATION-KEY: fake-application-key",
				`{"title":"Lamp temperature","layout_type":"ordered","widgets":[]}`),
		),
		calls: []rowCall{
			{"list_dashboards", `{}`, "Lamp temperature"}, {"get_dashboard", `{"dashboardId":"abc"}`, "Lamp temperature"},
		},
	}, {
		name: "figma", source: "npm:figma-developer-mcp@0.13.2", secrets: tokenIn("FIGMA_API_KEY"),
		routes: endpoint("GET api.figma.com/v1/files/lamp7", "X-Figma-Token: "+fakeToken,
			`{"name":"Lamp","components":{},"componentSets":{},"styles":{},"document":{"id":"0:0","type":"DOCUMENT",
				"children":[{"id":"0:1","name":"Lens drawings","type":"CANVAS","children":[]}]}}`),
		calls: []rowCall{{"get_figma_data", `{"fileKey":"lamp7"}`, "Lens drawings"}},
	}, {
		name: "jira", source: "npm:@aashari/mcp-server-atlassian-jira@3.3.0", secrets: tokenIn("ATLASSIAN_API_TOKEN"),
		addArgs: []string{"--env", "ATLASSIAN_SITE_NAME=acme", "--env", "ATLASSIAN_USER_EMAIL=tess@example.com"},
		routes: endpoint("GET acme.atlassian.net/rest/api/3/issue/LAMP-7",
			"Authorization: Basic "+inBase64("tess@example.com:"+fakeToken), `{"fields":{"summary":"`+issue+`"}}`),
		calls: []rowCall{{"jira_get", `{"path":"/rest/api/3/issue/LAMP-7"}`, issue}},
	}, {
		name: "shortcut", source: "npm:@shortcut/mcp@0.25.0", secrets: tokenIn("SHORTCUT_API_TOKEN"),
		routes: endpoint("GET api.app.shortcut.com/api/v3/member", "Shortcut-Token: "+fakeToken,
			`{"id":"1","name":"Tess Tester","mention_name":"tess"}`),
		calls: []rowCall{{"users-get-current", `{}`, "Tess Tester"}},
	}}
}

func businessRows() []serverRow {
	const stripeKey = "rk_test_fake"
	return []serverRow{{
		name: "slack", source: "npm:@modelcontextprotocol/server-slack@2025.4.25", secrets: tokenIn("SLACK_BOT_TOKEN"),
		addArgs: []string{"--env", "SLACK_TEAM_ID=T0001"},
		routes: endpoint("GET slack.com/api/conversations.list", bearer,
			`{"ok":true,"channels":[{"id":"C0001","name":"night-watch"}]}`),
		calls: []rowCall{{"slack_list_channels", `{}`, "night-watch"}},
	}, {
		name: "notion", source: "npm:@notionhq/notion-mcp-server@2.5.2", secrets: tokenIn("NOTION_TOKEN"),
		routes: endpoint("GET api.notion.com/v1/users/me", bearer, `{"object":"user","type":"bot","name":"Logbook"}`),
		calls:  []rowCall{{"API-get-self", `{}`, "Logbook"}},
	}, {
		name: "airtable", source: "npm:airtable-mcp-server@1.14.0", secrets: tokenIn("AIRTABLE_API_KEY"),
		routes: endpoint("GET api.airtable.com/v0/meta/bases", bearer,
			`{"bases":[{"id":"app1","name":"Spare lenses","permissionLevel":"read"}]}`),
		calls: []rowCall{{"list_bases", `{}`, "Spare lenses"}},
	}, {
		name: "hubspot", source: "npm:@hubspot/mcp-server@0.4.0", secrets: tokenIn("PRIVATE_APP_ACCESS_TOKEN"),
		holdsSecrets: true,
		routes: endpoint("GET api.hubspot.com/crm/v3/objects/companies", bearer,
			`{"results":[{"id":"1","properties":{"name":"Harbour Board"}}]}`),
		calls: []rowCall{{"hubspot-list-objects", `{"objectType":"companies"}`, "Harbour Board"}},
	}, {
		name: "asana", source: "npm:@roychri/mcp-server-asana@1.8.0", secrets: tokenIn("ASANA_ACCESS_TOKEN"),
		routes: endpoint("GET app.asana.com/api/1.0/workspaces", bearer, `{"data":[{"gid":"1","name":"Harbour Board"}]}`),
		calls:  []rowCall{{"asana_list_workspaces", `{}`, "Harbour Board"}},
	}, {
		name: "chart", source: "npm:@antv/mcp-server-chart@0.9.10",
		routes: endpoint("POST antv-studio.alipay.com/api/gpt-vis", "",
			`{"success":true,"resultObj":"https://www.example.com/ships.png"}`),
		calls: []rowCall{{"generate_pie_chart", `{"data":[{"category":"ships","value":3}]}`, "ships.png"}},
	}, {
		name: "stripe", source: "npm:@stripe/mcp@0.3.3", probed: true,
		secrets: map[string]string{"STRIPE_SECRET_KEY": stripeKey},
		routes: []standin.Route{
			{Pattern: "mcp.stripe.com/", Header: "Authorization: Bearer " + stripeKey, Handler: stripeService()},
		},
		calls: []rowCall{{"retrieve_balance", `{}`, `"amount":4200`}},
	}}
}

// stripeService returns a remote MCP server, since Stripe's package only relays messages to one.
func stripeService() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "stripe", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "retrieve_balance", Description: "Returns the account's balance."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			balance := &mcp.TextContent{Text: `{"available":[{"amount":4200,"currency":"gbp"}]}`}
			return &mcp.CallToolResult{Content: []mcp.Content{balance}}, nil, nil
		})
	// The request arrives on a loopback address but names the real host.
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true})
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
