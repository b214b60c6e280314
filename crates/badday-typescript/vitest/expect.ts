// `expect`, with `not`, `resolves` and `rejects`.

import { matchers, matchesText } from "./matchers.ts";
import { Wildcard, equals, isObject, show } from "./values.ts";

class AssertionError extends Error {
  name = "AssertionError";
}

class Expectation {
  constructor(
    private readonly actual: any,
    private readonly prefix: string,
    private readonly isNegated = false,
    private readonly awaited?: "resolves" | "rejects",
  ) {}

  get not() {
    return new Expectation(this.actual, this.prefix, !this.isNegated, this.awaited);
  }

  get resolves() {
    return new Expectation(this.actual, this.prefix, this.isNegated, "resolves");
  }

  get rejects() {
    return new Expectation(this.actual, this.prefix, this.isNegated, "rejects");
  }

  check(name: string, args: unknown[]) {
    const judge = (actual: unknown) => {
      const [holds, wanted, subject] = matchers[name](actual, ...args);
      if (holds === this.isNegated) this.fail(`expected ${subject ?? show(actual)} ${this.isNegated ? "not " : ""}to ${wanted}`);
    };
    if (!this.awaited) return judge(this.actual);
    const promise = Promise.resolve(typeof this.actual === "function" ? this.actual() : this.actual);
    if (this.awaited === "resolves") {
      return promise.then(judge, (error) => this.fail(`promise rejected "${show(error)}" instead of resolving`));
    }
    return promise.then(
      (value) => this.fail(`promise resolved "${show(value)}" instead of rejecting`),
      (error) => judge(name.startsWith("toThrow") ? () => raise(error) : error),
    );
  }

  private fail(message: string) {
    raise(new AssertionError(this.prefix + message));
  }
}

function raise(error: unknown): never {
  throw error;
}

for (const name of Object.keys(matchers)) {
  Reflect.set(Expectation.prototype, name, function (this: Expectation, ...args: unknown[]) {
    return this.check(name, args);
  });
}
// The code under test can import these too.
Object.freeze(Expectation.prototype);

export const expect = Object.freeze(
  Object.assign((actual: unknown, note?: string) => new Expectation(actual, note ? `${note}: ` : ""), {
    anything: () => new Wildcard("Anything", (value) => value != null),
    any: (type: Function) => new Wildcard(`Any<${type.name}>`, (value) => value != null && Object(value) instanceof type),
    objectContaining: (fields: object) =>
      new Wildcard(
        `ObjectContaining ${show(fields)}`,
        (value) => isObject(value) && Object.entries(fields).every(([name, field]) => equals(value[name], field)),
      ),
    arrayContaining: (items: unknown[]) =>
      new Wildcard(
        `ArrayContaining ${show(items)}`,
        (value) => Array.isArray(value) && items.every((item) => value.some((it) => equals(it, item))),
      ),
    stringContaining: (part: string) =>
      new Wildcard(`StringContaining ${show(part)}`, (value) => typeof value === "string" && value.includes(part)),
    stringMatching: (pattern: string | RegExp) =>
      new Wildcard(
        `StringMatching ${show(pattern)}`,
        (value) => typeof value === "string" && matchesText(value, new RegExp(pattern)),
      ),
  }),
);
