// The hook for ES modules, where Node runs loaders on a thread of their own.

import { Peer } from "./connection.cjs";
import { Sources } from "./sources.cjs";

/** @type {InstanceType<typeof Sources>} */
let sources;

/** @param {{socket: string, id: string, port: import("node:worker_threads").MessagePort}} data */
export function initialize({ socket, id, port }) {
  sources = new Sources(new Peer(socket, id), (file) => port.postMessage(file));
}

/** @type {import("node:module").LoadHook} */
export const load = async (url, context, next) => sources.loaded(url, await next(url, context));
