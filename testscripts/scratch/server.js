#!/usr/bin/env node
const { createInterface } = require("node:readline");

function versions() {
  try {
    const own = require("./package.json");
    const names = Object.keys(own.dependencies ?? {});
    return [own, ...names.map((name) => require(`${name}/package.json`))].map((p) => `${p.name}@${p.version}`);
  } catch {
    return [];
  }
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (method === "wait") return;
  const { pid, env, argv } = process;
  const result = { packages: versions(), args: argv.slice(2), cwd: process.cwd(), pid, env };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
