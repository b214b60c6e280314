// Asks the model once through `@ai-sdk/anthropic`, which takes its base URL from the environment.
import { anthropic } from "@ai-sdk/anthropic";

const prompt = [{ role: "user", content: [{ type: "text", text: process.env.BADDAY_TASK }] }];
const { content } = await anthropic("scripted").doGenerate({ prompt, maxOutputTokens: 100 });
console.log(content[0].text);
