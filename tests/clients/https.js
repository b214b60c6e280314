// Lists refunds twice, then posts one until it gets a reply: https.js CLIENT [BASE]
import assert from "node:assert";
import http from "node:http";
import https from "node:https";
import { json } from "node:stream/consumers";

const url = `${process.argv[3] ?? "https://api.shop.test"}/v1/refunds`;
const clients = {
  fetch: async (method, body) => (await fetch(url, { method, body })).json(),
  request: (method, body) =>
    new Promise((resolve, reject) => {
      const client = url.startsWith("https") ? https : http;
      const request = client.request(url, { method }, (response) => resolve(json(response)));
      request.on("error", reject).end(body);
    }),
};
const send = clients[process.argv[2]];
const refund = JSON.stringify({ charge: "ch_1" });

assert.deepEqual([await send("GET"), await send("GET")], [{ data: [] }, { data: [] }]);
try {
  await send("POST", refund);
} catch (error) {
  console.log(error.name);
  console.log((await send("POST", refund)).id);
}
