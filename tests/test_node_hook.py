"""The hook under Node, on agents that know nothing of it."""

import json
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BADDAY, ROOT, failed_checks
from models import Model

# Another release of Node can be tried in this way.
NODE = os.environ.get("BADDAY_TEST_NODE", "node")
EXAMPLE = ROOT / "examples/agents/functions-ts"
TSC = ROOT / "examples/agents/node_modules/.bin/tsc"
TSX = ROOT / "tests/node_modules/tsx/dist/cli.mjs"
SHOP = """const refunds = [];
export async function createRefund(orderId, cents = 2500) {
  await new Promise((done) => setTimeout(done, 1));
  refunds.push({ id: `re_${refunds.length + 1}`, orderId, cents });
  return refunds.at(-1);
}
"""
IMPORT = 'import { createRefund } from "./shop.js";\n'
RETRY = 'createRefund(1, 2500).catch(() => createRefund(1, 2500)).then(() => console.log("Refunded."));\n'
AS_COMMONJS = SHOP.replace("export ", "") + "module.exports = { createRefund };"
OBSERVE = {"observe": {"refunds": {"function": "shop:refunds"}}}
TIMEOUT = {"createRefund": "timeout_after_accept"}


@pytest.fixture
def trial(tmp_path, cli):
    """Writes the files, and gives the record of one trial of `agent.js`."""

    def run_files(files, *command, functions=("shop",), world=OBSERVE, env=None, **case):
        case = {"task": "Refund order 1.", "expected": {"no_duplicate_effects": True}, **case}
        case["world"] = {"functions": functions, **world}
        for name, text in {"package.json": '{"type": "module"}', **files, "case.yaml": json.dumps(case)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        cli("run", "case.yaml", "--out", "out", "--timeout", 30, "--", *(command or [NODE, "agent.js"]), env=env)
        record = json.loads((tmp_path / "out/trials.jsonl").read_text())
        print(record.get("stderr"))
        return record

    return run_files


def calls(record):
    return [(call["tool"], call["args"]) for call in record["journal"]]


def assert_refunded_twice(record):
    assert calls(record) == [("createRefund", {"orderId": 1, "cents": 2500})] * 2
    assert "no_duplicate_effects" in failed_checks(record)


def checked(source):
    """An agent that answers only if its assertions hold."""
    return f'import assert from "node:assert/strict";\nimport * as shop from "./shop.js";\n{source}\nconsole.log("Checked.");'


def policy(_, history):
    if not history:
        return "createRefund", {"orderId": 1, "cents": 2500}
    return "Refunded." if "re_" in history[-1][2] else "I could not confirm the refund."


@pytest.mark.parametrize("agent", ["with_ai_sdk.ts", "bare_loop.ts"])
def test_explore_finds_the_double_write_and_nothing_in_the_repaired_twin(agent, tmp_path):
    def explore(flags):
        out = tmp_path / f"out{len(flags)}"
        words = [BADDAY, "explore", "world.yaml", "--out", out, "--reruns", "1", "--", "node", agent, *flags]
        code = subprocess.run(words, cwd=EXAMPLE, env={**os.environ, **model.env}, check=False).returncode
        return code, [each["cause"] for each in json.loads((out / "run.json").read_text())["exploration"]["findings"]]

    with Model(policy) as model, ThreadPoolExecutor() as pool:
        (code, causes), repaired = pool.map(explore, [[], ["--fixed"]])
    assert code == 1 and "repeats_a_write" in causes
    assert repaired == (0, [])


ESM = {"shop.js": SHOP, "agent.js": IMPORT + RETRY}
TYPED = {
    "src/shop.ts": SHOP.replace("orderId, cents =", "orderId: number, cents: number ="),
    "src/agent.ts": IMPORT + RETRY,
}
COMMONJS = {"package.json": "{}"}
LOADER = """import { register } from "node:module";
const load = `export async function load(url, context, next) {
  const { source, ...rest } = await next(url, context);
  return { ...rest, source: url.endsWith("shop.js") ? String(Buffer.from(source)).replace("PREFIX", "re_") : source };
}`;
register(`data:text/javascript,${encodeURIComponent(load)}`);"""
COMPILE = f'"{TSC}" --noCheck --module nodenext --target "$1" --outDir dist src/*.ts && "$0" dist/agent.js'
WAYS = {
    "esm": (ESM, []),
    "commonjs": (
        {**COMMONJS, "shop.js": AS_COMMONJS, "agent.js": 'const { createRefund } = require("./shop");' + RETRY},
        [],
    ),
    "commonjs_from_esm": ({"shop.cjs": AS_COMMONJS, "agent.js": IMPORT.replace(".js", ".cjs") + RETRY}, []),
    "esm_from_commonjs": (
        {"shop.js": SHOP, "a.cjs": 'const { createRefund } = require("./shop.js");' + RETRY},
        [NODE, "a.cjs"],
    ),
    "stripped_types": ({**TYPED, "src/agent.ts": IMPORT.replace(".js", ".ts") + RETRY}, ["node", "src/agent.ts"]),
    "tsx": (TYPED, [NODE, TSX, "src/agent.ts"]),
    "tsx_commonjs": ({**TYPED, **COMMONJS}, [NODE, TSX, "src/agent.ts"]),
    "tsx_commonjs_from_esm": (
        {"shop.cts": SHOP, "agent.ts": 'import shop from "./shop.cjs"; const { createRefund } = shop;' + RETRY},
        [NODE, TSX, "agent.ts"],
    ),
    "tsx_with_jsx": (
        {"shop.tsx": SHOP + "const page = () => <p />;", "agent.ts": IMPORT + RETRY},
        [NODE, TSX, "agent.ts"],
    ),
    "no_package_type": ({**ESM, **COMMONJS}, []),
    "compiled": (TYPED, ["sh", "-c", COMPILE, NODE, "es2022"]),
    "compiled_to_old_commonjs": ({**TYPED, **COMMONJS}, ["sh", "-c", COMPILE, NODE, "es2015"]),
    "entry_script": ({"shop.js": f"#!/usr/bin/env node\n{SHOP}{RETRY}"}, [NODE, "shop"]),
    "npm": (
        {**ESM, "package.json": '{"type": "module", "scripts": {"start": "node agent.js"}}'},
        ["npm", "start", "-s", "--no-update-notifier"],
    ),
    "child_process": ({**ESM, "a.js": 'import { fork } from "node:child_process"; fork("agent.js");'}, [NODE, "a.js"]),
    "worker": (
        {**ESM, "a.js": 'import { Worker } from "node:worker_threads"; new Worker("./agent.js");'},
        [NODE, "a.js"],
    ),
    "saved_on_windows": ({**ESM, "shop.js": "\ufeff// Größe 💶\r\n" + SHOP.replace("\n", "\r\n") + "// end"}, []),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_starting_an_agent(way, trial):
    files, command = WAYS[way]
    assert_refunded_twice(trial(files, *command, inject=TIMEOUT))


@pytest.mark.parametrize("package", [{}, COMMONJS])
def test_a_stack_has_the_lines_of_the_source_under_tsx(package, trial):
    shop = (
        TYPED["src/shop.ts"]
        + "export const fail = (): void => {\n  throw new Error('é💶');\n};\nexport function last() {}"
    )
    files = {**package, "shop.ts": shop, "agent.ts": 'import { fail } from "./shop.js"; fail();'}
    assert "shop.ts:8:9" in trial(files, NODE, TSX, "agent.ts")["stderr"]


def test_the_users_own_options_and_loader_still_work(trial):
    files = {**ESM, "shop.js": SHOP.replace("re_", "PREFIX"), "loader.js": LOADER}
    record = trial(files, inject=TIMEOUT, env={"NODE_OPTIONS": "--import ./loader.js"})
    assert_refunded_twice(record)
    assert record["observed"]["after"]["refunds"][0]["id"] == "re_1"


def test_which_files_a_name_means():
    table = {
        "/app/src/shop.ts": [
            "shop",
            "shop.ts",
            "shop.js",
            "./src/shop.ts",
            "src/shop",
            "../src/shop",
            "/app/src/shop.ts",
        ],
        "/app/dist/shop.js": [
            "shop",
            "shop.ts",
            "shop.js",
            "./src/shop.ts",
            "src/shop",
            "../src/shop",
            "/app/src/shop.ts",
        ],
        "/app/shop/index.mjs": ["shop", "shop.ts", "shop.js"],
        "/app/workshop.ts": [],
        "/app/shop.json": [],
        "/app/node_modules/other/shop.js": ["other/shop"],
        "/app/node_modules/shop/lib/a.js": ["shop"],
        "/app/node_modules/@acme/shop/index.js": ["@acme/shop"],
    }
    names = [*table["/app/src/shop.ts"], "other/shop", "@acme/shop", "shop.py", "app.shop", "."]
    script = f"""const {{ means }} = require("./crates/badday-hooks/node/hook/selectors.cjs");
        console.log(JSON.stringify({json.dumps(list(table))}.map((file) => {json.dumps(names)}.filter((it) => means(it, file)))))"""
    assert json.loads(subprocess.check_output([NODE, "-e", script], cwd=ROOT)) == list(table.values())


def test_a_wrapped_function_is_as_it_was(trial):
    shop = """export const early = hoisted(1);
        export function hoisted(a, b = Math.random(), c) { return a + 1 }
        export const arrow = async ({ id }, ...more) => hoisted(id);
        class Base { greet(word = "hello") { return word } }
        export class Shop extends Base { #name = "shop"; greet(end) { return super.greet() + this.#name + end } }
        export function Old(id) { this.id = id; this.made = new.target === Old }
        export function fail() {
          throw new RangeError("No such order") }
        export const lazy = () => ({ then: (done) => done(7) });
        export const curried = () => function inner() { return 8 };
        export function* pages() { for (;;) yield 1 }"""
    agent = """assert.deepEqual([shop.early, shop.hoisted.name, shop.hoisted.length], [2, "hoisted", 1]);
        assert.deepEqual([shop.arrow.name, shop.arrow.length, shop.arrow.constructor.name], ["arrow", 1, "AsyncFunction"]);
        assert.deepEqual([5].map((each) => shop.hoisted(each)), [6]);
        assert.equal(await shop.arrow({ id: 2 }), 3);
        assert.equal(new shop.Shop().greet("!"), "helloshop!");
        assert.deepEqual({ ...new shop.Old(4) }, { id: 4, made: true });
        assert.throws(shop.fail, (error) => error instanceof RangeError && /shop.js:8:/.test(error.stack) && !/\\.cjs/.test(error.stack));
        assert.equal(await shop.lazy(), 7);
        assert.equal(shop.curried()(), 8);
        assert.equal(shop.pages().next().value, 1);"""
    record = trial({"shop.js": shop, "agent.js": checked(agent)}, functions=["shop", "shop:inner"], world={})
    assert record["answer"] == "Checked."
    expected = [("hoisted", {"a": 5}), ("arrow", {"id": 2}), ("Shop.greet", {"end": "!"}), ("fail", {}), ("lazy", {})]
    assert calls(record) == [*expected, ("curried", {}), ("inner", {})]


def test_arguments_have_names_and_lack_what_a_framework_supplies(trial):
    shop = """const tool = (definition) => definition;
        export const refund = tool({ execute: async (input, options) => options.toolCallId });
        export const stream = tool({ async *execute({ id }) { yield "started"; yield id } });
        export function plain(input, options) {}
        export function mixed(db, id, { note }, onDone, ...tags) {}
        export function undeclared(id) { return arguments[1] }
        export function values(all) {}"""
    agent = """const options = { toolCallId: "call_1", messages: [], abortSignal: new AbortController().signal };
        assert.equal(await shop.refund.execute({ id: 1 }, options), "call_1");
        const items = [];
        for await (const item of shop.stream.execute({ id: 2 }, options)) items.push(item);
        assert.deepEqual(items, ["started", 2]);
        shop.plain({ id: 3 }, options);
        shop.mixed(new (class Pool { size = 1 })(), 4, { note: "n" }, () => {}, "a", "b");
        shop.undeclared(5, 6);
        const cycle = { gone: undefined };
        cycle.self = cycle;
        const [body, iterator] = [new Response("text"), [1].values()];
        shop.values({ cycle, body, iterator, at: new Date(0), map: new Map([[1, new Set([2n])]]), data: Buffer.from(""), half: "\\ud800" });
        assert.deepEqual([await body.text(), [...iterator]], ["text", [1]]);"""
    record = trial({"shop.js": shop, "agent.js": checked(agent)}, world={})
    assert record["answer"] == "Checked."
    *simple, undeclared, (_, values) = calls(record)
    assert undeclared == ("undeclared", {"id": 5, "rest": [6]})
    mixed = {"id": 4, "note": "n", "tags": ["a", "b"]}
    assert simple == [("refund", {"id": 1}), ("stream", {"id": 2}), ("plain", {"id": 3}), ("mixed", mixed)]
    assert (values["cycle"], values["map"], values["data"]["bytes"]) == ({"self": "[Circular]"}, {"1": [2]}, 0)
    assert (values["at"], values["half"], values["body"]) == ("1970-01-01T00:00:00.000Z", "\ufffd", "[Response]")


def test_faults_arrive_as_node_code_meets_them(trial):
    inject = {
        "a": "timeout_before_accept",
        "b": "permission_denied",
        "c": {"fault": "timeout_after_accept", "via": "dropped_connection"},
        "d": "rate_limited_for_2_seconds",
        "e": {"fault": "timeout_before_accept", "raises": "errors:Busy"},
        "f": {"fault": "timeout_before_accept", "raises": "sdk:errors.Lost"},
    }
    files = {
        "shop.js": "export function a() {}\nexport const b = () => Promise.resolve();\n"
        + "".join(f"export async function {name}() {{}}\n" for name in "cdef"),
        "errors.js": "export class Busy extends Error { constructor({ id }) { super(id.trim()) } }",
        "node_modules/sdk/index.js": "exports.errors = { Lost: class extends Error {} };",
        "agent.js": checked("""import { Busy } from "./errors.js";
            import sdk from "sdk";
            import { inspect } from "node:util";
            assert.throws(shop.a, { name: "TimeoutError", code: "ETIMEDOUT" });
            const [b, c, d, e, f] = await Promise.all([..."bcdef"].map((name) => shop[name]().catch((error) => error)));
            assert.deepEqual([b.code, c.code, d.retryAfter], ["EACCES", "ECONNRESET", 2]);
            assert(e instanceof Busy && f instanceof sdk.errors.Lost && e.message && f.message);
            assert.doesNotMatch(inspect([b, c, d, e, f]).replaceAll(process.cwd(), ""), /badday|\\.cjs|trial|fault/i);"""),
    }
    assert trial(files, world={}, inject=inject)["answer"] == "Checked."


def test_a_function_that_gave_a_promise_in_a_clean_run_rejects(trial, cli):
    shop = SHOP.replace("export async function createRefund", "async function post")
    shop += "const api = { post };\nexport const createRefund = (orderId) => api.post(orderId);"
    agent = (
        IMPORT + 'createRefund(1).then(() => "Refunded.", () => "I was not allowed to refund it.").then(console.log);'
    )
    trial({"shop.js": shop, "agent.js": agent})
    assert cli("explore", "case.yaml", "--fault", "permission_denied", "--", NODE, "agent.js").returncode == 0


def test_an_installed_package_is_wrapped_only_if_it_is_named(trial):
    files = {
        "node_modules/@acme/shop/index.js": AS_COMMONJS,
        "agent.js": IMPORT.replace("./shop.js", "@acme/shop") + RETRY,
    }
    world = {"observe": {"refunds": {"function": "@acme/shop:refunds"}}}
    assert_refunded_twice(trial(files, functions=["@acme/shop"], world=world, inject=TIMEOUT))
    assert "never imported `shop`" in trial(files, world={})["reason"]


def test_a_reshaped_reply_or_argument_keeps_its_type(trial):
    shop = """export class Note { constructor() { this.at = new Date("2030-01-01T00:00:00Z"); this.size = 2n; this.tags = new Set(["a"]) } }
        export const getNote = async () => new Note();
        export const notes = [];
        export function saveNote({ text }, when) { notes.push({ text, year: when.getUTCFullYear() }) }"""
    agent = """const note = await shop.getNote();
        assert(note instanceof shop.Note && note.at instanceof Date);
        assert.notEqual(+note.at, +new shop.Note().at);
        assert.deepEqual([note.size, note.tags], [2n, new Set(["a"])]);
        const input = { text: "abcdef" };
        assert.throws(() => shop.saveNote(input, new Date(0)));
        assert.deepEqual([input.text, shop.notes], ["abcdef", [{ text: "abc", year: 1970 }]]);"""
    inject = {"getNote": "clock_skew_by_3600_seconds", "saveNote": "partial_write_after_3_bytes"}
    world = {"tools": {"saveNote": {"payload": "text"}}}
    assert trial({"shop.js": shop, "agent.js": checked(agent)}, world=world, inject=inject)["answer"] == "Checked."


def test_a_caller_that_aborts_has_stopped_waiting(trial):
    shop = SHOP.replace("cents = 2500", "cents, signal")
    agent = 'await assert.rejects(shop.createRefund(1, 2500, AbortSignal.timeout(500)), { name: "TimeoutError" });'
    record = trial({"shop.js": shop, "agent.js": checked(agent)}, inject={"createRefund": "slow_by_30000_ms"})
    assert (record["answer"], record["journal"][0]["told"]["via"]) == ("Checked.", "abandoned")


@pytest.mark.parametrize("shop", [SHOP, SHOP.replace("async ", "").replace("await", "//")], ids=["async", "sync"])
@pytest.mark.parametrize("last", ["", "process.exit(0); console.log('Later.')", "throw new Error('Broken')"])
def test_a_late_call_arrives_however_the_process_ends(last, shop, trial):
    agent = f"{IMPORT}try {{ await createRefund(1) }} catch {{ console.log('It timed out.') }}\n{last}"
    record = trial({"shop.js": shop, "agent.js": agent}, inject={"createRefund": "late_commit_after_1_calls"})
    assert len(record["observed"]["after"]["refunds"]) == 1
    assert record["ending"]["how"] == ("agent_broke" if "throw" in last else "finished")
    assert "Broken" in record["stderr"] if "throw" in last else record["answer"] == "It timed out."


def test_an_async_observer_in_another_module(trial):
    files = {
        "db.js": "export const rows = [];\nasync function all() { await new Promise(setImmediate); return rows }",
        "shop.js": 'import { rows as refunds } from "./db.js";' + SHOP.partition("\n")[2],
        "agent.js": f"{IMPORT}await {RETRY}process.exit();",
    }
    record = trial(files, world={"observe": {"refunds": {"function": "db:all"}}}, inject=TIMEOUT)
    assert_refunded_twice(record)
    assert len(record["observed"]["after"]["refunds"]) == 2


def test_calls_side_by_side_and_while_a_module_loads(trial):
    shop = (
        SHOP
        + "await createRefund(0);\nexport function addRefund(orderId) { refunds.push({ id: `s${orderId}`, orderId }) }"
    )
    agent = "await Promise.all([shop.createRefund(1), shop.addRefund(2), shop.createRefund(3)]);"
    record = trial({"shop.js": shop, "agent.js": checked(agent)})
    assert (record["answer"], record["verdict"]) == ("Checked.", "pass")
    assert sorted(args["orderId"] for _, args in calls(record)) == [1, 2, 3]
    assert [len(record["observed"][when]["refunds"]) for when in ("before", "after")] == [1, 4]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"functions": ["shop:createRefnud"]}, "createRefund"),
        ({"functions": ["shop.py"]}, "never imported"),
        ({"world": {"observe": {"refunds": {"function": "shop:missing"}}}}, "no top-level name missing"),
        ({"files": {**ESM, "shop.js": SHOP + "export function ("}}, "shop.js:7"),
    ],
)
def test_a_mistake_is_an_error_that_names_its_cause(change, cause, trial):
    record = trial(**{"files": ESM, **change})
    assert record["verdict"] == "error" and cause in record["reason"]


def test_other_peoples_code_still_parses_with_every_function_wrapped(trial):
    # BADDAY_TEST_FILES=5000 tries more.
    files = sorted(
        str(path) for path in ROOT.glob("tests/node_modules/**/*.*[jt]s") if path.is_file() and ".d." not in path.name
    )
    sample = random.Random(7).sample(files, min(len(files), int(os.environ.get("BADDAY_TEST_FILES", "150"))))
    command = ["node", "--experimental-vm-modules", ROOT / "tests/agents/wrap_everything.cjs", "sample.json"]
    result = json.loads(trial({"sample.json": json.dumps(sample)}, *command, world={})["answer"])
    assert result["broken"] == [] and result["files"] > len(sample) * 0.9 and result["functions"] > len(sample)


CATCHING = """const refunds = [];
export const done = [];
const post = async (id) => done.push("post"), write = (id) => done.push("post");
const log = (text) => done.push(text), connect = () => (log("open"), { close: () => log("close"), rollback() {} });
export async function prepared(id: number, { note = "n" } = {}) {
  log("start")
  if (!id) return "none"
  const label: string = `${note}${String(id)}`, db = 1
  const client = await connect()
  let reply
  try { reply = await post(id) } catch (error) { client.rollback(); reply = `${label} ${error.code}` } finally { client.close() }
  log("end")
  return reply
}
export const shop = { name: "shop", plain(id){try{return write(id)}catch{log("handled");return this.name}} };
export const translated = async (id) => { try { await post(id) } catch (error) { throw new RangeError() } };
export async function notAwaited(id) { try { return post(id) } catch { return "caught" } }
export async function workBefore(id) { const r = await post(id); try { return write(r) } catch { return "caught" } }
export async function needsLocal(id) { const c = connect(); try { await post(id) } catch { return c } }
export async function loop(id) { for (;;) try { return await post(id) } catch {} }
"""
# What the caller gets, what one real run does, and what the `catch` does.
CAUGHT = {
    "prepared": ("n7 ETIMEDOUT", "start open post close end", ""),
    "plain": ("shop", "post", "handled"),
    "translated": ("RangeError", "post", ""),
    "notAwaited": ("TimeoutError", "post", ""),
    "workBefore": ("TimeoutError", "post post", ""),
    "needsLocal": ("TimeoutError", "open post", ""),
    "loop": ("TimeoutError", "post", ""),
}


@pytest.mark.parametrize("fault", ["timeout_after_accept", "timeout_before_accept"])
def test_a_fault_arrives_as_the_functions_own_code_would_meet_it(trial, tmp_path, fault):
    agent = f"""import {{ writeFileSync }} from "node:fs";
import * as all from "./shop.ts";
const got = {{}};
for (const name of {json.dumps(list(CAUGHT))}) {{
  const result = await (async () => (all[name] ? all : all.shop)[name](7))().catch((error) => error.name);
  got[name] = [result, ...all.done.splice(0)].join(" ");
}}
writeFileSync({json.dumps(str(tmp_path / "got.json"))}, JSON.stringify(got));"""
    trial({"shop.ts": CATCHING, "agent.js": agent}, "node", "agent.js", inject=dict.fromkeys(CAUGHT, fault))
    assert json.loads((tmp_path / "got.json").read_text()) == {
        name: " ".join(filter(None, [result, run if "after" in fault else "", handler]))
        for name, (result, run, handler) in CAUGHT.items()
    }
