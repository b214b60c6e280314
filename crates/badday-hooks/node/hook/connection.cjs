// Lines of JSON on a Unix socket, read with or without blocking.
"use strict";

const { readSync, writeSync } = require("node:fs");
const { Socket } = require("node:net");

// Taken now, because a test's mocks may replace it.
const connect = Socket.prototype.connect;

/** @typedef {Record<string, any>} Message */

/** What a caller gets once the trial is over. A model may read it, so it says nothing of a test. */
function closed() {
  return Object.assign(new Error("The connection was closed."), { code: "ECONNRESET" });
}

const PAUSE = new Int32Array(new SharedArrayBuffer(4));

class Connection {
  /** Those that wait for a message on the event loop. @type {Map<Connection, (message?: Message) => void>} */
  static #listening = new Map();
  /** How many callers are blocking the thread, so that no promise can settle. */
  static blockers = 0;
  #socket = new Socket();
  /** @type {Buffer[]} */
  #partial = [];
  /** @type {Message[]} */
  #messages = [];
  #ended = false;

  /** @param {string} path */
  constructor(path) {
    this.#socket.on("data", (/** @type {Buffer} */ data) => this.#take(data));
    this.#socket.on("error", () => this.close());
    this.#socket.on("close", () => this.close());
    // A Unix socket is connected when this returns, though the event comes later.
    Reflect.apply(connect, this.#socket, [{ path }]);
  }

  /**
   * A send that fails shows at the next read.
   * @param {Message} message
   */
  send(message) {
    const line = Buffer.from(`${JSON.stringify(message)}\n`);
    for (let sent = 0; sent < line.length && !this.#ended;)
      sent += this.#transfer(true, (fd) => writeSync(fd, line, sent));
  }

  /**
   * Blocks the thread, as a synchronous function must. There is no message once the connection has ended.
   * Other conversations go on meanwhile, since badday may need their answers first.
   * @returns {Message | undefined}
   */
  nextNow() {
    Connection.blockers++;
    while (this.#messages.length === 0 && !this.#ended) {
      const others = [...Connection.#listening.keys()];
      const lengths = [...others, this].map((each) => each.#read(others.length === 0));
      if (!lengths.some(Boolean)) Atomics.wait(PAUSE, 0, 0, 1);
    }
    Connection.blockers--;
    return this.#messages.shift();
  }

  /** @param {(message?: Message) => void} listener */
  onNext(listener) {
    Connection.#listening.set(this, listener);
    this.#deliver();
  }

  close() {
    this.#ended = true;
    this.#socket.destroy();
    this.#deliver();
  }

  #deliver() {
    const listener = Connection.#listening.get(this);
    if (!listener || (this.#messages.length === 0 && !this.#ended)) return;
    Connection.#listening.delete(this);
    listener(this.#messages.shift());
  }

  /** @param {boolean} blocks */
  #read(blocks) {
    const buffer = Buffer.allocUnsafe(1 << 16);
    const length = this.#transfer(blocks, (fd) => readSync(fd, buffer) || -1);
    if (length < 0) this.close();
    if (length > 0) this.#take(buffer.subarray(0, length));
    return length;
  }

  /** @param {Buffer} data */
  #take(data) {
    for (let end; (end = data.indexOf("\n")) >= 0; data = data.subarray(end + 1)) {
      this.#messages.push(JSON.parse(Buffer.concat([...this.#partial.splice(0), data.subarray(0, end)]).toString()));
    }
    this.#partial.push(data);
    this.#deliver();
  }

  /**
   * Node has no public blocking socket. Its handle spares each process a worker thread, and still works during `exit`.
   * @param {boolean} blocks
   * @param {(fd: number) => number} transfer
   */
  #transfer(blocks, transfer) {
    const handle = /** @type {any} */ (this.#socket)._handle;
    try {
      handle.setBlocking(blocks);
      return transfer(handle.fd);
    } catch (error) {
      const { code } = /** @type {NodeJS.ErrnoException} */ (error);
      if (code !== "EINTR" && code !== "EAGAIN") this.close();
      return 0;
    } finally {
      if (!this.#ended) handle.setBlocking(false);
    }
  }
}

/** badday, as one process sees it in one trial. */
class Peer {
  /**
   * @param {string} socket
   * @param {string} id
   */
  constructor(socket, id = `${process.pid}-${require("node:worker_threads").threadId}-${process.hrtime.bigint()}`) {
    this.socket = socket;
    this.id = id;
  }

  /** @param {Message} first */
  open(first) {
    const connection = new Connection(this.socket);
    connection.send({ v: 1, process: this.id, ...first });
    return connection;
  }

  /** @param {Message} notice */
  notify(notice) {
    const connection = this.open(notice);
    while (connection.nextNow());
  }

  /**
   * @param {Message} question
   * @returns {any}
   */
  ask(question) {
    const connection = this.open(question);
    const reply = connection.nextNow();
    connection.close();
    if (!reply) throw closed();
    if (reply.error) throw new Error(reply.error);
    return reply;
  }
}

module.exports = { Connection, Peer, closed };
