// A model for three APIs. It has the client's shell run its arguments, one a turn, and prints what it is told of each.
// An argument FILE<TEXT goes to the client's own tool for writing files instead.
// An argument @NAME calls the MCP tool whose name ends that way, and first prints how many servers are running.
const commands = process.argv.slice(2);
const writing = (command) => {
  const [, name, content] = /^(\w+)<(.*)$/.exec(command) ?? [];
  return name && { file_path: `${process.cwd()}/${name}`, content };
};
const patch = ({ file_path, content }) => `*** Begin Patch\n*** Add File: ${file_path}\n+${content}\n*** End Patch\n`;

// toolCall finds a tool in a request. Codex and Gemini CLI put their tools into groups.
const toolCall = (command, tools) => {
  if (!command?.startsWith?.("@")) return undefined;
  const all = tools.flatMap((group) => (group.tools ?? group.functionDeclarations)?.map(({ name }) => ({ name, namespace: group.name })) ?? [group]);
  const { name, namespace } = all.find(({ name }) => name?.endsWith(command.slice(1))) ?? { name: "missing" };
  return { name, namespace };
};
const runningServers = () => require("child_process").execSync("grep -las '[s]erver-filesystem' /proc/*/cmdline | wc -l");

const apis = {
  messages: {
    results: (q) => q.messages.flatMap((m) => m.content).filter((part) => part.type === "tool_result"),
    events: (command, id, { tools }) => [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "mock", content: [], usage: { input_tokens: 1, output_tokens: 1 } } },
      { type: "content_block_start", index: 0, content_block: command ? { type: "tool_use", id, name: toolCall(command, tools)?.name ?? (writing(command) ? "Write" : tools.find(({ name }) => /^bash$/i.test(name)).name), input: {} } : { type: "text", text: "" } },
      { type: "content_block_delta", index: 0, delta: command ? { type: "input_json_delta", partial_json: JSON.stringify(toolCall(command, tools) ? {} : writing(command) ?? { command, description: "Run it" }) } : { type: "text_delta", text: "Done." } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: command ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
      { type: "message_stop" },
    ],
  },
  responses: {
    results: (q) => q.input.filter((item) => item.type?.endsWith("_call_output")),
    events: (command, id, { tools }) => [
      {
        type: "response.output_item.done",
        item: toolCall(command, tools)
          ? { type: "function_call", call_id: id, ...toolCall(command, tools), arguments: "{}" }
          : writing(command)
          ? { type: "custom_tool_call", call_id: id, name: "apply_patch", input: patch(writing(command)) }
          : command
          ? { type: "function_call", call_id: id, name: "exec_command", arguments: JSON.stringify({ cmd: command, login: false }) }
          : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] },
      },
      { type: "response.completed", response: { id } },
    ],
  },
  streamGenerateContent: {
    results: (q) => q.contents.flatMap((m) => m.parts).filter((part) => part.functionResponse),
    events: (command, _, { tools }) => [
      { candidates: [{ finishReason: "STOP", content: { role: "model", parts: [command ? { functionCall: toolCall(command, tools) ? { name: toolCall(command, tools).name, args: {} } : writing(command) ? { name: "write_file", args: writing(command) } : { name: "run_shell_command", args: { command } } } : { text: "Done." }] } }] },
    ],
  },
};

require("http")
  .createServer(async (request, response) => {
    const body = await require("stream/consumers").text(request);
    const api = apis[request.url.split("?")[0].split(/[/:]/).pop()];
    if (!api) return response.writeHead(404).end();
    const asked = JSON.parse(body);
    const results = api.results(asked);
    if (results.length) console.log("told:", JSON.stringify(results.at(-1)));
    if (asked.tools?.length && commands[results.length]?.startsWith("@")) process.stdout.write(`servers: ${runningServers()}`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of api.events(asked.tools?.length && commands[results.length], "call_" + results.length, asked)) {
      response.write((event.type ? `event: ${event.type}\n` : "") + `data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  })
  .listen(8099, "127.0.0.1", () => require("fs").writeFileSync(process.env.TMPDIR + "/listening", ""));
