package placeholder

import (
	"regexp"
	"strings"
	"testing"
)

func TestAPlaceholderHasTheFormThatItsNamesSuggest(t *testing.T) {
	for _, test := range []struct{ names, server, description, complaint, want string }{
		{names: "API_KEY", want: `[0-9a-f]{40}`},
		{names: "DATABASE_URL", want: `postgresql://\w+:\w+@[\w-]+\.invalid/\w+`},
		{names: "--dsn db", server: "npm:mysql-mcp", want: `mysql://.*`},
		{names: "MDB_MCP_CONNECTION_STRING", want: `mongodb://.*`},
		{names: "url", server: "npm:server-redis", want: `redis://.*/\d`},
		{names: "API_URL", server: "npm:mongodb-mcp", want: `https://[\w-]+\.invalid`},
		{names: "--baseUrl site", description: "See https://example.com", want: `https://[\w-]+\.invalid`},
		{names: "store", description: "Such as clickhouse://host/db", want: `clickhouse://.*`},
		{names: "store", complaint: "TypeError: Invalid URL", want: `https://.*`},
		{names: "WEBHOOK_SECRET", want: `[0-9a-f]{40}`},
		{names: "DB_PORT", want: `\d{5}`},
		{names: "DB_HOST", want: `[\w-]+\.invalid`},
		{names: "USER_EMAIL", want: `[\w-]+@[\w-]+\.invalid`},
		{names: "AZURE_TENANT_ID", want: `\w{8}-\w{4}-4\w{3}-8\w{3}-\w{12}`},
		{names: "GOOGLE_APPLICATION_CREDENTIALS", want: `\w+\.json`},
		{names: "MCP_HEADERS", want: `\{"\w+":"\w+"\}`},
		{names: "SERVICE_JWT", want: `eyJ[\w-]+\.eyJ[\w-]+\.\w+`},
		{names: "GITHUB_PERSONAL_ACCESS_TOKEN", want: `ghp_\w{36}`},
		{names: "--api-key key", server: "npm:@stripe/mcp", want: `sk_test_\w{32}`},
		{names: "OPENAI_API_KEY", server: "npm:@stripe/mcp", want: `sk-\w{48}`},
		{names: "STRIPE_KEY", description: "It starts with sk_.", want: `sk_test_\w{32}`},
		{names: "STRIPE_KEY", description: "A restricted key (rk_...)", want: `rk_\w{40}`},
		{names: "KEY", description: "Begins with AB, 34 characters", want: `AB\w{32}`},
		{names: "KEY", description: "Starts with the team's name", want: `[0-9a-f]{40}`},
		{names: "KEY", description: "999 characters", want: `[0-9a-f]{256}`},
		{names: "KEY", complaint: `Invalid format. Expected zz_* or yy_*`, want: `zz_\w{40}`},
	} {
		request := Request{
			Names: strings.Fields(test.names), Server: test.server, Description: test.description, Complaint: test.complaint,
		}
		first, second := request.Value(0), request.Value(1)
		if want := regexp.MustCompile("^" + test.want + "$"); !want.MatchString(first) || !want.MatchString(second) ||
			first == second {
			t.Errorf("%+v gives %q and %q, want two different matches of %s", request, first, second, want)
		}
	}
}
