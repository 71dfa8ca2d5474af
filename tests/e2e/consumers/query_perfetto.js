// usage: node query_perfetto.js FOLDER TRACE SQL
// Loads TRACE into the WebAssembly trace processor of the Perfetto UI in FOLDER, and prints the text cell
// that SQL selects.
const fs = require('fs');
const path = require('path');
const vm = require('vm');

const [folder, tracePath, sql] = process.argv.slice(2);

// Field numbers and methods from trace_processor.proto.
const STREAM_MESSAGE = 1, SEQUENCE = 1, METHOD = 2, TRACE_DATA = 101, QUERY = 103, QUERY_SQL = 1;
const RESULT = 203, RESULT_ERROR = 2, RESULT_BATCH = 3, BATCH_STRINGS = 5;
const APPEND = 1, FINALIZE = 2, RUN_QUERY = 3;

const varint = n => n < 128 ? [n] : [n & 127 | 128, ...varint(n >>> 7)];
const number = (field, value) => Buffer.from([...varint(field << 3), ...varint(value)]);
const bytes = (field, data) => Buffer.concat([Buffer.from([...varint(field << 3 | 2), ...varint(data.length)]), data]);

function fields(data, wanted) {
  let at = 0;
  const next = () => data[at++] < 128 ? data[at - 1] : (data[at - 1] & 127) + 128 * next();
  const found = [];
  while (at < data.length) {
    const tag = next();
    const size = tag % 8 == 1 ? 8 : next();
    if (tag % 8 == 0) continue;
    if (tag >> 3 == wanted) found.push(data.subarray(at, at + size));
    at += size;
  }
  return found;
}

// The bundle expects to be a web worker.
const worker = {
  console: {log() {}, warn: console.warn, error: console.error}, Uint8Array, TypeError, TextDecoder, performance, setTimeout,
  crypto, WebAssembly, importScripts() {}, location: {href: ''},
  XMLHttpRequest: class {
    open(method, name) { this.response = fs.readFileSync(path.join(folder, name)); }
    send() {}
  },
};
worker.self = worker;
const bundle = fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8');
vm.runInNewContext(bundle.replace('const wasmBridge =', 'const wasmBridge = self.bridge ='), worker);

worker.bridge.whenInitialized.then(() => {
  const replies = [];
  const port = {postMessage: data => replies.push(data)};
  worker.onmessage({data: port});
  let sequence = 0;
  const send = (method, ...rest) => port.onmessage(
      {data: bytes(STREAM_MESSAGE, Buffer.concat([number(SEQUENCE, sequence++), number(METHOD, method), ...rest]))});
  send(APPEND, bytes(TRACE_DATA, fs.readFileSync(tracePath)));
  send(FINALIZE);
  send(RUN_QUERY, bytes(QUERY, bytes(QUERY_SQL, Buffer.from(sql))));

  const [result] = fields(Buffer.concat(replies), STREAM_MESSAGE).flatMap(message => fields(message, RESULT));
  for (const error of fields(result, RESULT_ERROR)) throw new Error(error.toString());
  console.log(fields(fields(result, RESULT_BATCH)[0], BATCH_STRINGS)[0].toString().slice(0, -1));
});
