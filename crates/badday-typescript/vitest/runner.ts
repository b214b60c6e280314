// Collects the tests of one file, and runs them one at a time as the engine asks.

import { restartDeadline } from "./globals.ts";
import { show } from "./values.ts";

export { fireNextTimer, printed } from "./globals.ts";

type Body = (...args: any[]) => unknown;
type Mode = "run" | "skip" | "only";
type Hook = "beforeAll" | "beforeEach" | "afterEach" | "afterAll";

interface Suite {
  name: string;
  mode: Mode;
  hooks: [Hook, Body][];
  hasBegun?: boolean;
}

interface Test {
  name: string;
  /** From the file inwards. */
  suites: Suite[];
  modes: Mode[];
  body?: Body;
}

const tests: Test[] = [];
let open: Suite[] = [{ name: "", mode: "run", hooks: [] }];
let hasOnly = false;

/** Fills `%s` and `$field` in the name of a row of `each`. */
function title(name: string, row: any[]): string {
  const rest = [...row];
  const plain = (value: unknown) => (typeof value === "string" ? value : show(value));
  return name.replace(/%[sdifjo]|\$(\w+)/g, (mark, field) => {
    if (field) return field in Object(row[0]) ? show(row[0][field]) : mark;
    return plain(rest.shift());
  });
}

function declarer(add: (name: string, mode: Mode, body?: Body) => void) {
  const withMode = (mode: Mode) => {
    const declare = (name: string, ...rest: unknown[]) =>
      add(String(name), mode, rest.find((it) => typeof it === "function") as Body | undefined);
    const each = (rows: unknown[]) => (name: string, body: Body) => {
      for (const row of rows.map((it) => (Array.isArray(it) ? it : [it]))) add(title(name, row), mode, () => body(...row));
    };
    return Object.assign(declare, { each });
  };
  const [run, skip, only] = [withMode("run"), withMode("skip"), withMode("only")];
  const skipIf = (condition: unknown) => (condition ? skip : run);
  return Object.freeze(Object.assign(run, { skip, only, todo: skip, skipIf, runIf: (it: unknown) => skipIf(!it) }));
}

export const test = declarer((name, mode, body) => {
  const modes = [...open.map((suite) => suite.mode), mode];
  hasOnly ||= modes.includes("only");
  tests.push({ name: [...open.slice(1).map((suite) => suite.name), name].join(" > "), suites: open, modes, body });
});

export const describe = declarer((name, mode, body) => {
  const outer = open;
  open = [...outer, { name, mode, hooks: [] }];
  body?.();
  open = outer;
});

const hook = (kind: Hook) => (body: Body) => void open.at(-1)!.hooks.push([kind, body]);
export const [beforeAll, beforeEach] = [hook("beforeAll"), hook("beforeEach")];
export const [afterEach, afterAll] = [hook("afterEach"), hook("afterAll")];

const isRun = ({ body, modes }: Test) => !!body && !modes.includes("skip") && (!hasOnly || modes.includes("only"));

async function runHooks(kind: Hook, suites: Suite[]) {
  const hooks = suites.flatMap((suite) => suite.hooks).filter(([its]) => its === kind);
  for (const [, body] of kind.startsWith("after") ? hooks.reverse() : hooks) await body();
}

/** Gives the names of the file's tests. */
export async function collect(path: string): Promise<string[]> {
  restartDeadline();
  await import(path);
  if (tests.length === 0) throw new Error(`No test suite found in file ${path}`);
  return tests.map(({ name }) => name);
}

/** False if the test is skipped. */
export async function run(index: number): Promise<boolean> {
  const { suites, body } = tests[index];
  if (!isRun(tests[index])) return false;
  restartDeadline();
  const isLastIn = (suite: Suite) => !tests.some((it, at) => at > index && isRun(it) && it.suites.includes(suite));
  try {
    for (const suite of suites.filter((it) => !it.hasBegun)) {
      await runHooks("beforeAll", [suite]);
      suite.hasBegun = true;
    }
    await runHooks("beforeEach", suites);
    await body!();
  } finally {
    await runHooks("afterEach", suites);
    await runHooks("afterAll", suites.filter(isLastIn));
  }
  return true;
}

export const explain = (error: unknown) => (error instanceof Error ? String(error) : `Unknown Error: ${show(error)}`);
