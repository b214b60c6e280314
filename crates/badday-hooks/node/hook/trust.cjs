// Sends connections to the world's hosts to badday, and trusts the run's certificate for them.
//
// Node's clients ignore HTTPS_PROXY, so this lies beneath them all. The variables are read at each connection, since a
// warm process gets new ones for each trial.
"use strict";

const fs = require("node:fs");
const net = require("node:net");
const tls = require("node:tls");

const INSTALLED = Symbol.for("badday.trust");

/** @typedef {import("node:tls").ConnectionOptions} Options */

/** @param {Options} options */
function nameOf(options) {
  const name = (options.host || "localhost").toLowerCase().replace(/\.$/, "");
  return net.isIPv6(name) ? `[${name}]` : name;
}

/** @param {Options} options */
function isNamed(options) {
  if (options.path || !process.env.BADDAY_HOSTS) return false;
  return process.env.BADDAY_HOSTS.split(",").some((entry) => {
    const [, pattern = "", port] = /^(.*?)(?::(\d+))?$/.exec(entry) ?? [];
    const source = pattern.replace(/[.[\]]/g, "\\$&").replaceAll("*", ".*");
    const ports = port ? [Number(port)] : [80, 443];
    return ports.includes(Number(options.port)) && new RegExp(`^${source}$`).test(nameOf(options));
  });
}

/** @param {Options} options */
function noteOther(options) {
  const { BADDAY_HOSTS_LOG: log, BADDAY_PROXY: proxy } = process.env;
  const host = `${nameOf(options)}:${options.port}`;
  try {
    if (log && options.port && !options.path && !proxy?.endsWith(`@${host}`)) fs.appendFileSync(log, `${host}\n`);
  } catch {
    // The trial is over.
  }
}

/**
 * Both `connect` functions take options, a port with a host, or a path.
 * @param {any[]} args
 * @returns {[Options, (() => void) | undefined]}
 */
function normalize(args) {
  const given = Array.isArray(args[0]) ? args[0] : args;
  const [first, second] = given;
  const place = typeof first === "object" ? {} : Number.isNaN(Number(first)) ? { path: first } : { port: first };
  const host = typeof second === "string" ? { host: second } : {};
  const options = given.find((each) => each && typeof each === "object");
  return [{ ...place, ...host, ...options }, given.find((each) => typeof each === "function")];
}

function install() {
  if (INSTALLED in tls) return;
  const connectTls = tls.connect;
  const connect = net.Socket.prototype.connect;

  Object.assign(tls, {
    [INSTALLED]: true,
    connect(/** @type {any[]} */ ...args) {
      const [options, listener] = normalize(args);
      const { BADDAY_CA: authority, BADDAY_PROXY_SOCKET: path } = process.env;
      const tunnelled = { ...options, host: options.servername || options.host || "" };
      if (!authority || !isNamed(options.socket ? { port: 443, ...tunnelled } : options)) {
        return Reflect.apply(connectTls, this, args);
      }
      const name = options.host && !net.isIP(options.host) ? { servername: options.servername || options.host } : {};
      const way = options.socket ? {} : { path, ...name };
      return connectTls({ ...options, ...way, ca: fs.readFileSync(authority), secureContext: undefined }, listener);
    },
  });

  Object.assign(net.Socket.prototype, {
    connect(/** @type {any[]} */ ...args) {
      const [options, listener] = normalize(args);
      if (isNamed(options)) {
        return Reflect.apply(connect, this, [{ ...options, path: process.env.BADDAY_PROXY_SOCKET }, listener]);
      }
      noteOther(options);
      return Reflect.apply(connect, this, args);
    },
  });

  require("node:module").syncBuiltinESMExports();
}

module.exports = { install };
