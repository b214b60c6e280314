// Usage: official.js [STDIO COMMAND...]. Refunds once, lists the refunds, and prints what it saw.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(
  command
    ? new StdioClientTransport({ command, args })
    : new StreamableHTTPClientTransport(new URL(process.env.BADDAY_MCP_URL)),
);
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const refund = { name: "create_refund", arguments: { charge_id: "ch_1001", amount_cents: 2500 } };
const first = await client.callTool(refund, { timeout: 2000 }).then(
  (result) => (result.isError && !result.structuredContent ? "tool error" : "success"),
  () => "exception",
);
const listed = await client.callTool({ name: "list_refunds", arguments: { charge_id: "ch_1001" } });
const refunds = listed.structuredContent.items.length;
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), tools, first, refunds }));
await client.close();
