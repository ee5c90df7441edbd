//go:build real && linux

package real

import "mcpm/testscripts/standin"

// localRows returns the servers that work with files and programs on the user's machine.
func localRows() []serverRow {
	return []serverRow{{
		name: "filesystem", source: "npm:" + filesPackage + "@" + filesVersion, quick: true,
		uses: "The project",
		calls: []rowCall{
			{"write_file", `{"path":"` + userProject + `/todo.txt","content":"buy paint"}`, "Successfully wrote"},
		},
		laterCalls: []rowCall{{"read_text_file", `{"path":"` + userProject + `/todo.txt"}`, "buy paint"}},
	}, {
		name: "memory", source: "npm:@modelcontextprotocol/server-memory@2026.8.31",
		uses: "Its own file",
		calls: []rowCall{
			{"create_entities", `{"entities":[{"name":"Ada","entityType":"person","observations":["likes tea"]}]}`, "Ada"},
		},
		laterCalls: []rowCall{{"read_graph", `{}`, "likes tea"}},
	}, {
		name: "everything", source: "npm:@modelcontextprotocol/server-everything@2026.8.31",
		uses:  "Nothing",
		calls: []rowCall{{"get-sum", `{"a":19,"b":23}`, "is 42"}},
		conditionalTools: []string{
			"trigger-elicitation-request", "trigger-elicitation-request-async", "trigger-sampling-request",
			"trigger-sampling-request-async", "trigger-url-elicitation",
		},
	}, {
		name: "sequential-thinking", source: "npm:@modelcontextprotocol/server-sequential-thinking@2026.8.31",
		uses: "Nothing",
		calls: []rowCall{{
			"sequentialthinking", `{"thought":"Paint first.","thoughtNumber":1,"totalThoughts":2,"nextThoughtNeeded":true}`,
			`"thoughtHistoryLength": 1`,
		}},
	}, {
		name: "desktop-commander", source: "npm:@wonderwhy-er/desktop-commander@0.2.52",
		uses: "A shell",
		calls: []rowCall{{
			"start_process", `{"command":"tr a-z A-Z <` + userProject + `/README.md | tee ` + userProject + `/loud.md",
				"timeout_ms":10000}`, "THE LIGHTHOUSE NEEDS PAINT",
		}},
		laterCalls: []rowCall{
			{"start_process", `{"command":"rev ` + userProject + `/loud.md","timeout_ms":10000}`, "ESUOHTHGIL"},
		},
		readDiary: &rowCall{
			"start_process", `{"command":"cat ` + userHome + `/diary.txt","timeout_ms":10000}`,
			"cat: " + userHome + "/diary.txt: ",
		},
	}, {
		name: "git", source: "npm:@cyanheads/git-mcp-server@2.15.3", quick: true,
		uses:    "git",
		prepare: func(m *userMachine) { m.sh("echo white >colour.txt && git add colour.txt") },
		calls: []rowCall{
			{"git_commit", `{"path":"` + userProject + `","message":"Choose a colour"}`, "colour.txt"},
		},
		laterCalls: []rowCall{{"git_log", `{"path":"` + userProject + `","author":"Tess Tester"}`, "Choose a colour"}},
	}, {
		name: "nx", source: "npm:nx-mcp@0.25.0", quick: true,
		// These need NX_CLOUD_ACCESS_TOKEN, for which the capture has a placeholder.
		conditionalTools: []string{"ci_information", "ci_task_output", "update_self_healing_fix"},
		prepare: func(m *userMachine) {
			m.Write("project/nx.json", "{}\n")
			m.Write("project/package.json", `{"name":"lighthouse"}`)
		},
		routes: []standin.Route{{
			Pattern: "POST nx.dev/api/query-ai-embeddings",
			Body:    `{"context":{"pageSections":[{"heading":"Caching","content":"Nx replays a task's output."}]}}`,
		}},
		calls: []rowCall{{"nx_docs", `{"userQuery":"caching"}`, "Nx replays a task's output."}},
	}, {
		name: "eslint", source: "npm:@eslint/mcp@0.3.13",
		uses: "The project",
		prepare: func(m *userMachine) {
			m.Write("project/eslint.config.mjs", `export default [{ rules: { "no-unused-vars": "error" } }];`)
			m.Write("project/lamp.js", "const wick = 1;\n")
		},
		calls: []rowCall{{"lint-files", `{"filePaths":["` + userProject + `/lamp.js"]}`, "'wick' is assigned a value"}},
	}}
}

// browserRows returns the servers whose job is the open web.
func browserRows() []serverRow {
	// Only a browser that runs the script finds the sum on the page.
	page := []standin.Route{{
		Pattern: "GET www.example.com/tides", ContentType: "text/html",
		Body: `<!doctype html><title>Tides</title><h1></h1>
			<script>document.querySelector("h1").textContent = "High tide at " + (9 + 8)</script>`,
	}}
	const address = `{"url":"https://www.example.com/tides"}`
	return []serverRow{{
		name: "playwright", source: "npm:@playwright/mcp@0.0.83", quick: true, routes: page,
		uses:  "Chromium",
		calls: []rowCall{{"browser_navigate", address, "Tides"}, {"browser_snapshot", `{}`, "High tide at 17"}},
	}, {
		name: "chrome-devtools", source: "npm:chrome-devtools-mcp@1.11.0", routes: page,
		uses:  "Chromium",
		calls: []rowCall{{"new_page", address, "/tides"}, {"take_snapshot", `{"pageId":2}`, "High tide at 17"}},
	}, {
		name: "puppeteer", source: "npm:@modelcontextprotocol/server-puppeteer@2025.5.12", routes: page,
		uses: "Chromium",
		calls: []rowCall{
			{"puppeteer_navigate", address, "Navigated to"},
			{"puppeteer_evaluate", `{"script":"document.body.innerText"}`, "High tide at 17"},
		},
	}, {
		name: "fetch", source: "pypi:mcp-server-fetch@2025.4.7", condaRuntime: true,
		routes: []standin.Route{{Pattern: "GET www.example.com/tides", ContentType: "text/plain", Body: "High tide at 17"}},
		calls:  []rowCall{{"fetch", address, "High tide at 17"}},
	}}
}
