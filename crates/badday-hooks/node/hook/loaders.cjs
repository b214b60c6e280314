// Puts the hook where Node reads ES modules and where it compiles CommonJS.
"use strict";

const Module = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { MessageChannel, receiveMessageOnPort } = require("node:worker_threads");
const { Peer } = require("./connection.cjs");
const { Sources } = require("./sources.cjs");

/** Before these versions, hooks on the main thread change how CommonJS loads, and break beside other loaders. */
function hasSoundHooks() {
  const [major, minor, patch] = process.versions.node.split(".").map(Number);
  const since = { 22: 22.003, 24: 11.001, 25: 1 }[major];
  return major > 25 || (since !== undefined && minor + patch / 1000 >= since);
}

/** @param {string} socket */
function install(socket) {
  const peer = new Peer(socket);
  const sources = new Sources(peer);
  peer.notify({ started: "node" });

  let packageFiles = () => sources.packageFiles;
  if (hasSoundHooks()) {
    Module.registerHooks({ load: (url, context, next) => sources.loaded(url, next(url, context)) });
  } else if (Module.register) {
    const { port1, port2 } = new MessageChannel();
    const data = { socket, id: peer.id, port: port2 };
    Module.register(pathToFileURL(join(__dirname, "loader-thread.mjs")), { data, transferList: [port2] });
    packageFiles = () => {
      for (let next; (next = receiveMessageOnPort(port1));) sources.packageFiles.add(next.message);
      return sources.packageFiles;
    };
  } else {
    peer.notify({ problem: `Function tools need Node 20.6 or later, and this is ${process.version}` });
  }

  /** @type {ReturnType<typeof import("./runtime.cjs").start> | undefined} */
  let runtime;
  const get = () => (runtime ??= require(process.env.BADDAY_SURVEY ? "./survey.cjs" : "./runtime.cjs").start(peer, packageFiles));
  Object.defineProperty(globalThis, "__badday", { get, configurable: true });

  // Every compiler for CommonJS ends here, ts-node and tsx too.
  const prototype = /** @type {any} */ (Module.prototype);
  const compile = prototype._compile;
  prototype._compile = function (
    /** @type {string} */ source,
    /** @type {string} */ file,
    /** @type {unknown[]} */ ...rest
  ) {
    try {
      return compile.call(this, sources.rewrite(file, source), file, ...rest);
    } finally {
      // A module that throws or returns early never reaches its last line.
      runtime?.end(file);
    }
  };
}

module.exports = { install };
