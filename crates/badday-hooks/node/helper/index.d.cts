/** What the agent gets beside its task. */
export interface Turn<Tools> {
  /** The test's tools, wrapped. */
  tools: Tools;
  /** The earlier turns of the conversation. */
  history: { role: "user" | "assistant"; content: string }[];
  /** Aborts when the turn is over. */
  signal: AbortSignal;
  /** A fresh folder for this trial. */
  workdir: string;
}

export type Answer = string | void | { readonly text: string } | { readonly finalOutput?: unknown };

export interface Test<Tools extends object> {
  /** Functions, or tools of the `ai` package or LangChain: in an object, a list, a module or an instance. */
  tools: Tools;
  /** What the tools change, by name. Each is the data itself, or a function that reads it. */
  state?: object;
  /** Gives the agent's last answer. */
  agent(task: string, turn: Turn<Tools>): Answer | PromiseLike<Answer>;
  /** Runs before each trial, once the plain data in `state` has been restored. */
  setup?(trial: { workdir: string }): unknown;

  /** As in a case file. */
  task?: string;
  turns?: string[];
  goal?: string;
  expected?: Record<string, unknown>;
  /** Further keys of the world, such as `{tools: {saveNote: {payload: "text"}}}`. */
  world?: Record<string, unknown>;

  /** The case's name in the reports. */
  name?: string;
  /** The agent's seconds for one trial. */
  timeout?: number;
  /** Where the record and the reports go. The default is a new folder under `.badday/runs`. */
  out?: string;
  /** Further flags of the command, such as `["--trials", "20"]`. */
  flags?: string[];
}

export interface Case<Tools extends object> extends Test<Tools> {
  /** As in a case file. */
  inject?: Record<string, unknown>;
  /** A case file, or a folder of them such as an exploration's `found`, in place of a task. */
  cases?: string;
}

export interface Result {
  exitCode: number;
  /** What the command printed. */
  output: string;
  /** The folder with the record, the reports and any found cases. */
  out: string;
  /** The path of the HTML report, unless no trial started. */
  report?: string;
}

/** The command did not exit with 0. The message is its output. */
export class BaddayError extends Error {
  readonly result: Result;
}

/** Tries faults on each call that the agent makes. It rejects if it finds a flaw, or cannot decide. */
export function explore<Tools extends object>(test: Test<Tools>): Promise<Result>;

/** Runs a case. It rejects unless the agent passes. */
export function run<Tools extends object>(test: Case<Tools>): Promise<Result>;
