// What `import … from "vitest"` gives: the part of Vitest that small tests use.

export { expect } from "./expect.ts";
export { vi } from "./mock.ts";
export { afterAll, afterEach, beforeAll, beforeEach, describe, describe as suite, test, test as it } from "./runner.ts";
