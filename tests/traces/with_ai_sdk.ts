// badday run -- node with_ai_sdk.ts OUTFILE SYSTEM PRIVATE [--legacy]

import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { createMCPClient } from "@ai-sdk/mcp";
import { openai } from "@ai-sdk/openai";
import { LegacyOpenTelemetry, OpenTelemetry } from "@ai-sdk/otel";
import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { generateText, registerTelemetry, stepCountIs } from "ai";

const [out, system, details, legacy] = process.argv.slice(2);

// Stands in for a collector: it appends each export's body to the file.
const collector = createServer(async (request, response) => {
  appendFileSync(out, `${await text(request)}\n`);
  response.writeHead(200, { "content-type": "application/json", connection: "close" }).end("{}");
}).listen(0, "127.0.0.1");
await once(collector, "listening");

const url = `http://127.0.0.1:${(collector.address() as AddressInfo).port}/v1/traces`;
const provider = new TracerProvider({
  resource: resourceFromAttributes({ "service.name": "support-agent" }),
  spanProcessors: [new BatchSpanProcessor({ exporter: new OTLPTraceExporter({ url }), scheduledDelayMillis: 600_000 })],
});
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
trace.setGlobalTracerProvider(provider);
registerTelemetry(legacy ? new LegacyOpenTelemetry() : new OpenTelemetry());

const client = await createMCPClient({ transport: { type: "http", url: process.env.BADDAY_MCP_URL! } });
try {
  const result = await generateText({
    model: openai.chat(process.env.MODEL!),
    tools: await client.tools(),
    system,
    prompt: `${process.env.BADDAY_TASK} ${details}`,
    stopWhen: stepCountIs(20),
    telemetry: { functionId: "support" },
  });
  console.log(result.text);
} finally {
  await client.close();
  await provider.shutdown();
  collector.close();
}
