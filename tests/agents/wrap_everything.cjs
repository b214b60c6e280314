// Has badday wrap every named function in each listed file, and asks V8 whether the result still parses.

const { readFileSync } = require("node:fs");
const { stripTypeScriptTypes } = require("node:module");
const vm = require("node:vm");
const { Peer } = require("../../crates/badday-hooks/node/hook/connection.cjs");

function parses(source, path) {
  const ways = [(code) => new vm.SourceTextModule(code), (code) => vm.compileFunction(code.replace(/^#!/, "//"))];
  return ways.map((parse) => {
    try {
      return Boolean(parse(path.endsWith("ts") ? stripTypeScriptTypes(source) : source));
    } catch {
      return false;
    }
  });
}

const peer = new Peer(process.env.BADDAY_HOOK);
const result = { files: 0, functions: 0, broken: [] };
for (const path of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  const instrument = readFileSync(path, "utf8").replace(/^\uFEFF/, "");
  const before = instrument.length < 300_000 ? parses(instrument, path) : [];
  if (!before.includes(true)) continue;
  const { others } = peer.ask({ instrument, path, selectors: ["m"] });
  const { source, functions } = peer.ask({ instrument, path, selectors: ["m", ...others.map((name) => `m:${name}`)] });
  const after = parses(source, path);
  const keepsLines = source.split("\n").length === instrument.split("\n").length + 1;
  if (!keepsLines || before.some((parsed, way) => parsed && !after[way])) result.broken.push(path);
  result.files++;
  result.functions += functions.length;
}
console.log(JSON.stringify(result));
