// `vi`: functions that record their calls, and stand-ins for methods and globals.

type Body = (...args: any[]) => any;

const made: any[] = [];
const stubbedGlobals = new Map<string, unknown>();

function fn(original?: Body, restore = () => {}) {
  let body = original;
  let once: Body[] = [];
  const spy: any = function (this: unknown, ...args: unknown[]) {
    const result = { type: "throw", value: undefined as unknown };
    spy.mock.calls.push(args);
    spy.mock.results.push(result);
    spy.mock.lastCall = args;
    try {
      result.value = (once.shift() ?? body)?.apply(this, args);
      result.type = "return";
      return result.value;
    } catch (error) {
      throw (result.value = error);
    }
  };
  const method = (name: string, act: Body) => (spy[name] = (value: unknown) => (act(value), spy));
  const bodies: Record<string, (value: any) => Body> = {
    Implementation: (given) => given,
    ReturnValue: (value) => () => value,
    ResolvedValue: (value) => () => Promise.resolve(value),
    RejectedValue: (error) => () => Promise.reject(error),
  };
  for (const [name, bodyOf] of Object.entries(bodies)) {
    method(`mock${name}`, (value) => (body = bodyOf(value)));
    method(`mock${name}Once`, (value) => once.push(bodyOf(value)));
  }
  method("mockClear", () => (spy.mock = { calls: [], results: [] }));
  method("mockReset", () => (spy.mockClear(), (body = undefined), (once = [])));
  method("mockRestore", () => (spy.mockReset(), (body = original), restore()));
  made.push(spy);
  return spy.mockClear();
}

export const isMock = (value: unknown) => made.includes(value);

export const vi = Object.freeze({
  fn: (body?: Body) => fn(body),
  spyOn(object: any, name: string) {
    const current = object[name];
    if (typeof current !== "function") throw new Error(`${name} does not exist`);
    if (isMock(current)) current.mockRestore();
    const original = object[name];
    return (object[name] = fn(original, () => (object[name] = original)));
  },
  mocked: (value: unknown) => value,
  isMockFunction: isMock,
  clearAllMocks: () => made.forEach((spy) => spy.mockClear()),
  resetAllMocks: () => made.forEach((spy) => spy.mockReset()),
  restoreAllMocks: () => made.toReversed().forEach((spy) => spy.mockRestore()),
  stubGlobal(name: string, value: unknown) {
    if (!stubbedGlobals.has(name)) stubbedGlobals.set(name, Reflect.get(globalThis, name));
    Reflect.set(globalThis, name, value);
  },
  unstubAllGlobals() {
    stubbedGlobals.forEach((value, name) => Reflect.set(globalThis, name, value));
    stubbedGlobals.clear();
  },
  mock() {
    throw new Error("vi.mock is not available in this environment. Use vi.spyOn.");
  },
});
