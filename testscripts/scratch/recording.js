#!/usr/bin/env node
// An MCP server that writes down how it was started, and counts its starts in the places where servers keep state.
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { createInterface } = require("node:readline");

function count(file) {
  const starts = (fs.existsSync(file) ? Number(fs.readFileSync(file, "utf8")) : 0) + 1;
  fs.writeFileSync(file, String(starts));
  return starts;
}

function record() {
  const starts = [count(path.join(os.homedir(), ".recorded-starts"))];
  if (process.argv.includes("--save-beside-code")) starts.push(count(path.join(__dirname, "starts")));
  const observed = { code: "CODE", args: process.argv.slice(2), cwd: process.cwd(), env: process.env, starts };
  observed.programs = process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, "projtool")).filter(fs.existsSync);
  fs.writeFileSync(path.join(os.homedir(), "observed.json"), JSON.stringify(observed));
  return { content: [{ type: "text", text: `The setting is ${process.env.SHOWN}.` }] };
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const answers = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "recording", version: "1" } }),
    "tools/list": () => ({ tools: [{ name: "look", description: "Looks around.", inputSchema: { type: "object" } }] }),
    "tools/call": record,
  };
  if (id === undefined) return;
  const reply = answers[method] ? { result: answers[method]() } : { error: { code: -32601, message: "no such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});
