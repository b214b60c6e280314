// test_node_helper.py runs this beside examples/agents/functions-ts, with the packed package installed.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { tool } from "ai";
import { BaddayError, explore, run, type Result } from "badday";
import { z } from "zod";
import { withRetries } from "./retry.ts";
import * as shop from "./shop.ts";

const task = "Refund 2500 cents of order 1.";
const request = { orderId: 1, cents: 2500 };
// The short timeout leaves out the slow reply, which takes 6 seconds.
const base = { tools: shop, state: { refunds: shop.refunds }, task, timeout: 10 };
const goal = "after.refunds.size() == 1";
const inject = { createRefund: "timeout_after_accept" };

function agent(idempotencyKey?: string) {
  return (_: string, { tools }: { tools: typeof shop }) =>
    withRetries(() => tools.createRefund({ ...request, idempotencyKey })).then(
      () => "Refunded.",
      () => "I could not confirm the refund.",
    );
}

async function failure(running: Promise<Result>) {
  const error = await running.then(
    () => assert.fail("It passed"),
    (error) => error,
  );
  if (!(error instanceof BaddayError)) throw error;
  return error;
}

function trials({ out }: Result) {
  return readFileSync(`${out}/trials.jsonl`, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test("explore finds the double write, and its case passes the repaired agent", async () => {
  const { message, result } = await failure(explore({ ...base, agent: agent(), flags: ["--fault", "timeout*"] }));
  assert.equal(result.exitCode, 1);
  assert.match(message, /no_duplicate_effects/);
  assert(message.includes("report.html") && existsSync(result.report!));
  assert.deepEqual(shop.refunds, []);

  const found = { tools: shop, state: base.state, cases: `${result.out}/found` };
  assert.equal((await failure(run({ ...found, agent: agent() }))).result.exitCode, 1);
  await run({ ...found, agent: agent("key") });
});

test("explore finds nothing in the repaired agent", async () => {
  assert(trials(await explore({ ...base, agent: agent("key") })).length > 8);
});

test("tools that the agent holds are wrapped in place", async () => {
  const tools = {
    refund: tool({ inputSchema: z.object({ orderId: z.number(), cents: z.number() }), execute: shop.createRefund }),
  };
  let calls = 0;
  const call = async () => tools.refund.execute!(request, { toolCallId: `call_${calls++}`, messages: [], context: {} });
  const agent = async () => void (await withRetries(call));
  const { result } = await failure(run({ ...base, tools, agent, goal, inject: { refund: "timeout_after_accept" } }));
  assert.deepEqual(
    trials(result)[0].journal.map((call: any) => call.args),
    [request, request],
  );
});

test("each trial starts from the same state", async () => {
  class Ledger {
    rows = new Map([["a", { tags: new Set(["x"]), at: new Date(0) }]]);
    log: string[] = [];
    saveRow(id: string, tag: string) {
      const row = this.rows.get("a")!;
      row.tags.add(tag);
      row.at.setTime(+row.at + 1);
      this.rows.set(id, row);
      this.log = [...this.log, id];
    }
  }
  const ledger = new Ledger();
  const agent = () => (assert.deepEqual({ ...ledger }.rows, new Ledger().rows), ledger.saveRow("b", "y"));
  const result = await run({
    tools: ledger,
    state: { ledger },
    agent,
    task: "Save it.",
    goal: "after.ledger.log == ['b']",
    flags: ["--trials", "3"],
  });
  assert.deepEqual(
    trials(result).map(({ journal }) => journal[0].args),
    Array(3).fill({ id: "b", tag: "y" }),
  );
});

test("state that cannot be restored needs a setup", async () => {
  let rows: object[] = [];
  const tools = { createRefund: () => rows.push(request) };
  const hidden = {
    tools,
    state: { refunds: () => rows },
    agent: () => void tools.createRefund(),
    task,
    goal,
    flags: ["--trials", "2"],
  };
  assert.match((await failure(run(hidden))).message, /`refunds` still holds/);
  await run({ ...hidden, setup: async () => (rows = []) });
  assert.match((await failure(run({ ...hidden, setup: () => assert.fail("No database") }))).message, /No database/);
});

test("an agent that hangs does not spoil later trials", async () => {
  const tools = { createRefund: shop.createRefund, getOrder: () => 1 };
  const hangs = [
    () => new Promise(() => {}),
    // It wakes during the next trial.
    () => sleep(1300).then(() => tools.createRefund(request)),
    async () => {
      for (;;)
        await tools
          .createRefund(request)
          .finally(() => sleep(50))
          .catch(() => {});
    },
    () => sleep(600),
  ];
  const agent = async () => void (await hangs.shift()?.(), await tools.createRefund(request));
  const { result } = await failure(run({ ...base, tools, agent, goal, timeout: 1, flags: ["--trials", "5"] }));
  assert.deepEqual(
    trials(result).map(({ verdict }) => verdict === "pass"),
    [false, false, false, true, true],
  );
  assert.deepEqual(shop.refunds, []);
});

test("an agent that goes around the tools never passes", async () => {
  const tools = { createRefund: shop.createRefund, getOrder: async (id: number) => ({ id }) };
  const around = async () => void (await shop.createRefund(request));
  for (const agent of [
    around,
    () => tools.getOrder(1).then(around),
    () => around().then(() => void tools.getOrder(1)),
  ]) {
    await failure(run({ ...base, tools, agent, goal }));
    await failure(explore({ ...base, tools, agent }));
  }
});

test("a crash fails the trial", async () => {
  const agent = async (_: string, { tools }: { tools: typeof shop }) => void (await tools.createRefund(request));
  const { message, result } = await failure(run({ ...base, agent, goal, inject }));
  assert.equal(result.exitCode, 1);
  assert.match(message, /TimeoutError/);
});

test("a mistake names its cause", async () => {
  const sound = { ...base, agent: agent(), goal };
  await assert.rejects(run({ ...sound, tools: {} as typeof shop }), /has no function/);
  await assert.rejects(run({ ...sound, injcet: inject } as typeof sound), /`injcet` is no option/);
  await assert.rejects(run({ ...sound, inject: { createRefund: "timeout_after_acept" } }), /timeout_after_accept/);
  const binary = process.env.BADDAY_BINARY;
  process.env.BADDAY_BINARY = "./missing";
  await assert.rejects(run(sound), /BADDAY_BINARY is .\/missing/);
  process.env.BADDAY_BINARY = binary;
});
