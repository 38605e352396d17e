// SPDX-License-Identifier: MIT
//
// node trace_processor.js FOLDER
//
// Runs the trace processor of the Perfetto UI in FOLDER, with its requests on stdin and its
// answers on stdout. The UI's engine expects to be a web worker, so it gets what one has.
"use strict";

const fs = require("fs");
const path = require("path");
const vm = require("vm");

const folder = process.argv[2];
const port = {postMessage: (answer) => process.stdout.write(answer)};

globalThis.self = globalThis;
globalThis.location = {href: ""};
globalThis.importScripts = () => {};
globalThis.XMLHttpRequest = class {
  open(method, name) { this.response = fs.readFileSync(path.join(folder, name)); }
  send() {}
};
console.log = console.error;

vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));
self.onmessage({data: port});

// The engine does not say when it is ready. It is once Node has nothing more to do.
process.once("beforeExit", () => process.stdin.on("data", (data) => port.onmessage({data})));
