// badday run -- node with_ai_sdk.ts

import { appendFileSync, readFileSync } from "node:fs";
import { createMCPClient } from "@ai-sdk/mcp";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, type ModelMessage } from "ai";

function setting(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set`);
  return value;
}

const history: ModelMessage[] = JSON.parse(readFileSync(setting("BADDAY_HISTORY"), "utf8"));
const client = await createMCPClient({ transport: { type: "http", url: setting("BADDAY_MCP_URL") } });
try {
  const { text } = await generateText({
    model: openai.chat(setting("MODEL")),
    tools: await client.tools(),
    messages: [...history, { role: "user", content: setting("BADDAY_TASK") }],
    stopWhen: stepCountIs(20),
    onStepFinish: ({ usage }) => appendFileSync(setting("BADDAY_USAGE"), `${JSON.stringify(usage)}\n`),
  });
  console.log(text);
} finally {
  await client.close();
}
