// Node loads this before any program, npm and npx too, so it does little until a named module is loaded.
"use strict";

const { isMainThread, parentPort } = require("node:worker_threads");

if (process.env.BADDAY_CA) require("./trust.cjs").install();

// The thread on which Node runs loaders has no parent port, and runs none of the agent's code.
if (process.env.BADDAY_HOOK && (isMainThread || parentPort)) require("./loaders.cjs").install(process.env.BADDAY_HOOK);
