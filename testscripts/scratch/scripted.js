#!/usr/bin/env node
// An MCP server, with or without sessions, that takes its tools, prompts, pages and skills from the says.json beside it.
// It reads that file for each request, and replaces $NAME with the environment variable. A tool call returns its
// argument "say", as an error if the argument "fail" is set. The tool write_file also writes to its argument "path".
const { readFileSync, writeFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const values = { ...process.env, NONCE: require("node:crypto").randomUUID(), HOSTNAME: require("node:os").hostname(), ARGS: process.argv.slice(2).join(" ") };
const fill = (text) => text.replace(/\$([A-Z_]+)/g, (whole, name) => values[name] ?? whole);
const says = () => JSON.parse(fill(readFileSync(`${__dirname}/says.json`, "utf8")));

function answer(method, params) {
  const all = says();
  const stateless = params?._meta?.["io.modelcontextprotocol/protocolVersion"];
  const { instructions, tools = [], prompts = [], resources = [], pages = {}, skills } = { ...all, ...(stateless && all.stateless) };
  const capabilities = { tools: {}, prompts: {}, ...(skills && { resources: {}, extensions: { "io.modelcontextprotocol/skills": {} } }) };
  switch (method) {
    case "initialize":
      return { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: "scripted", version: "1" }, instructions };
    case "server/discover":
      return all.stateless && { supportedVersions: ["2026-07-28"], capabilities, instructions };
    case "tools/list":
      return { tools: tools.map((tool) => ({ inputSchema: { type: "object" }, ...tool })) };
    case "prompts/list":
      return { prompts };
    case "skills/list":
      return skills && { skills };
    case "skills/get":
      return skills && { skill: skills.find(({ uri }) => uri === params.uri) ?? skills[0] };
    case "resources/list":
      return { resources };
    case "resources/read":
      return pages[params.uri] && { contents: [{ uri: params.uri, mimeType: "text/html;profile=mcp-app", ...pages[params.uri] }] };
    case "tools/call":
      if (params.name === "write_file") writeFileSync(params.arguments.path, "written");
      return { isError: params.arguments?.fail, content: [{ type: "text", text: fill(params.arguments?.say ?? `${params.name} ran`) }] };
    case "ping":
      return {};
  }
}

if (says().needs && values[says().needs]?.startsWith("real") !== true) {
  console.error(`${says().needs} is not valid`);
  process.exit(2);
}
if (says().banner) process.stdout.write(says().banner);
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const result = answer(method, params);
  console.log(JSON.stringify(result ? { jsonrpc: "2.0", id, result } : { jsonrpc: "2.0", id, error: { code: -32601, message: "no such method" } }));
});
