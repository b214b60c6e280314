// badday explore world.yaml -- node bare_loop.ts           finds a double refund
// badday explore world.yaml -- node bare_loop.ts --fixed   finds nothing

import { withRetries } from "./retry.ts";
import { createRefund } from "./shop.ts";

type Call = { id: string; function: { arguments: string } };
type Message = { role: string; content: string | null; tool_calls?: Call[]; tool_call_id?: string };

const { BADDAY_TASK = "", MODEL, OPENAI_API_KEY, OPENAI_BASE_URL = "https://api.openai.com/v1" } = process.env;
const fixed = process.argv.includes("--fixed");
const parameters = { type: "object", properties: { orderId: { type: "number" }, cents: { type: "number" } } };
const tools = [{ type: "function", function: { name: "createRefund", parameters } }];

async function ask(messages: Message[]): Promise<Message> {
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${OPENAI_API_KEY}`, "content-type": "application/json" },
    body: JSON.stringify({ model: MODEL, messages, tools }),
  });
  if (!response.ok) throw new Error(await response.text());
  const { choices } = (await response.json()) as { choices: { message: Message }[] };
  return choices[0].message;
}

const messages: Message[] = [{ role: "user", content: BADDAY_TASK }];
for (let step = 0; step < 10; step++) {
  const message = await ask(messages);
  messages.push(message);
  if (!message.tool_calls?.length) {
    console.log(message.content);
    break;
  }
  for (const call of message.tool_calls) {
    const input = JSON.parse(call.function.arguments);
    const request = fixed ? { ...input, idempotencyKey: call.id } : input;
    const content = await withRetries(() => createRefund(request)).then(JSON.stringify, String);
    messages.push({ role: "tool", tool_call_id: call.id, content });
  }
}
