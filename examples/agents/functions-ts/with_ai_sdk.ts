// badday explore world.yaml -- node with_ai_sdk.ts           finds a double refund
// badday explore world.yaml -- node with_ai_sdk.ts --fixed   finds nothing

import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";
import { withRetries } from "./retry.ts";
import { createRefund } from "./shop.ts";

const fixed = process.argv.includes("--fixed");

const { text } = await generateText({
  model: openai.chat(process.env.MODEL ?? ""),
  tools: {
    createRefund: tool({
      description: "Refunds a part of an order.",
      inputSchema: z.object({ orderId: z.number(), cents: z.number() }),
      execute: (input, { toolCallId }) =>
        withRetries(() => createRefund(fixed ? { ...input, idempotencyKey: toolCallId } : input)),
    }),
  },
  prompt: process.env.BADDAY_TASK ?? "",
  stopWhen: stepCountIs(10),
});
console.log(text);
