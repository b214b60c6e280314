// For `badday init`: reports the requests, databases, files and MCP servers that the agent reaches.
"use strict";

const { ChildProcess } = require("node:child_process");
const { subscribe } = require("node:diagnostics_channel");
const fs = require("node:fs");
const { ClientRequest } = require("node:http");
const Module = require("node:module");
const { Socket } = require("node:net");
const { basename, isAbsolute, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

/** @typedef {import("./survey.cjs").Report} Report */

/** The parts of a JSON body that tell a model, or an MCP server, from another API. No other part is passed on. */
const TELLING = ["model", "messages", "input", "contents", "prompt", "system", "tools", "toolConfig", "functions", "jsonrpc", "method"];
/** The version with which a PostgreSQL client opens, and its messages that hold a statement. */
const [POSTGRES_3, STATEMENT] = [3 << 16, /^(?:Q.{4}|P.{4}[^\0]*\0)\W*(\w+)/s];

/** An error here would be thrown in the agent. @param {() => void} look */
function quietly(look) {
  try {
    look();
  } catch {}
}

/**
 * Has `before` see each call of a method, and `after` its result.
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, ...args: any[]) => void} before
 * @param {(result: any, self: any, ...args: any[]) => void} [after]
 */
function watch(owner, name, before, after) {
  owner[name] = new Proxy(owner[name], {
    apply(real, self, args) {
      quietly(() => before(self, ...args));
      const result = Reflect.apply(real, self, args);
      quietly(() => after?.(result, self, ...args));
      return result;
    },
  });
}

/** @param {Report} report */
function watchRequests(report) {
  /** @param {string} method @param {string} url @param {unknown} [text] */
  function request(method, url, text) {
    /** @type {Record<string, unknown>} */
    const body = {};
    quietly(() => {
      const whole = JSON.parse(typeof text === "string" ? text : new TextDecoder().decode(/** @type {any} */ (text)));
      for (const key of TELLING) body[key] = whole[key];
    });
    report("request", { method, url, body });
  }
  watch(globalThis, "fetch", (_, to, init) => request(init?.method ?? to.method ?? "GET", to.url ?? String(to), init?.body));
  subscribe("undici:request:create", (/** @type {any} */ { request: { method, origin, path, body } }) =>
    quietly(() => request(method, path.startsWith("/") ? `${new URL(origin).origin}${path}` : path, body)),
  );
  for (const name of ["write", "end"]) {
    watch(ClientRequest.prototype, name, (self, data) => {
      request(self.method, self.path.startsWith("/") ? `${self.protocol}//${self.getHeader("host")}${self.path}` : self.path, data);
    });
  }
}

/** @param {string | URL} given */
function located(given) {
  const path = given instanceof URL ? fileURLToPath(given) : given;
  return { path: path && resolve(path), relative: !isAbsolute(path) };
}

/** @param {Report} report */
function watchFiles(report) {
  /** @param {string} path */
  const written = (path) => report("file", located(path));
  /** @type {Record<string, (self: unknown, ...args: any[]) => void>} */
  const looks = { open: (_, path, flags) => /[wa+]/.test(flags) && written(path) };
  for (const name of ["writeFile", "appendFile", "unlink", "rm"]) looks[name] = (_, path) => written(path);
  for (const name of ["rename", "copyFile"]) looks[name] = (_, _from, path) => written(path);
  for (const [name, look] of Object.entries(looks)) {
    watch(fs, name, look);
    watch(fs, `${name}Sync`, look);
    watch(fs.promises, name, look);
  }
  Module.syncBuiltinESMExports();
}

/** Whatever the library, an MCP client writes JSON-RPC to its child, and a PostgreSQL client its startup message. @param {Report} report */
function watchStreams(report) {
  /** @type {WeakMap<object, (text: string) => void>} */
  const listeners = new WeakMap();
  watch(ChildProcess.prototype, "spawn", () => {}, (_, child, { args, cwd, envPairs }) => {
    report("program", { name: basename(args[0]) });
    const settings = envPairs.map((/** @type {string} */ pair) => pair.split(/=(.*)/s, 2));
    const env = Object.fromEntries(settings.filter((/** @type {string[]} */ [name, value]) => process.env[name] !== value));
    listeners.set(child.stdin, (text) => {
      if (/"method":\s*"tools\//.test(text)) report("server", { command: args, cwd: resolve(cwd ?? "."), env });
    });
  });
  watch(Socket.prototype, "connect", (_, first, second) => {
    // `net.connect` passes its arguments on as one list.
    const [to] = [first].flat();
    const { host = "localhost", port } = typeof to === "object" ? to : { port: to, host: typeof second === "string" ? second : undefined };
    if (Number(port)) report("connection", { host, port: Number(port) });
  });
  watch(Socket.prototype, "write", (socket, data) => {
    const listener = listeners.get(socket);
    if (listener) return listener(data.toString("latin1", 0, 1000));
    if (!Buffer.isBuffer(data) || data.length < 9 || data.readInt32BE(0) !== data.length || data.readInt32BE(4) !== POSTGRES_3) return;
    const words = data.toString("utf8", 8).split("\0");
    const [user, database] = ["user", "database"].map((key) => words[words.indexOf(key) + 1]);
    const address = { host: socket._host ?? socket.remoteAddress ?? "localhost", port: socket.remotePort ?? 5432, user, database };
    let password = false;
    listeners.set(socket, (text) => {
      password ||= text.startsWith("p");
      report("postgres", { ...address, password, verb: STATEMENT.exec(text)?.[1].toLowerCase() ?? "" });
    });
  });
}

/**
 * Loading `node:sqlite` prints a warning, so it is watched only once the agent has loaded it.
 * @param {Report} report
 */
function sqliteWatcher(report) {
  const watched = new WeakSet();
  /** @param {object} prototype */
  function watchMethods(prototype) {
    if (watched.has(prototype)) return;
    watched.add(prototype);
    /** @param {any} database @param {string} statement */
    const ran = (database, statement) => {
      const path = database.memory ? "" : (database.name ?? database.location() ?? "");
      report("sqlite", { ...located(path), verb: /\w+/.exec(statement)?.[0].toLowerCase() ?? "" });
    };
    watch(prototype, "exec", ran);
    watch(prototype, "prepare", () => {}, (prepared, database, statement) => {
      for (const name of ["run", "get", "all", "iterate"]) watch(prepared, name, () => ran(database, statement));
    });
  }
  const native = () =>
    quietly(() => {
      const isLoaded = /** @type {any} */ (process).moduleLoadList.includes("NativeModule sqlite");
      if (isLoaded) watchMethods(process.getBuiltinModule("node:sqlite").DatabaseSync.prototype);
    });
  watch(Module.prototype, "require", () => {}, (exports, _, name) => {
    if (name === "node:sqlite") native();
    if (name === "better-sqlite3") watchMethods(exports.prototype);
  });
  return () => {
    native();
    const imported = Object.keys(require.cache).filter((file) => file.endsWith("/better-sqlite3/lib/index.js"));
    for (const file of imported) quietly(() => watchMethods(require.cache[file]?.exports.prototype));
  };
}

/**
 * The result is to be called whenever the agent may have imported more.
 * @param {Report} report
 */
function watchEffects(report) {
  watchRequests(report);
  watchFiles(report);
  watchStreams(report);
  return sqliteWatcher(report);
}

module.exports = { watchEffects };
