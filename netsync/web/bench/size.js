// Prints the client's size as a game's bundler would ship it, and fails if it has grown.

import { fileURLToPath } from "node:url";
import { brotliCompressSync, gzipSync } from "node:zlib";

import { buildSync } from "esbuild";

/** In bytes, minified and gzipped. The client is not yet within the aim, so the ceiling only stops growth. */
const AIM = 12_000;
const CEILING = 17_500;

const entry = fileURLToPath(new URL("../client/driftless.js", import.meta.url));
const [{ contents }] = buildSync({ entryPoints: [entry], bundle: true, minify: true, format: "esm", write: false }).outputFiles;
const gzipped = gzipSync(contents, { level: 9 }).length;

console.log(`${contents.length} bytes minified, ${gzipped} gzipped, ${brotliCompressSync(contents).length} with brotli`);
if (gzipped > AIM) console.log(`that is ${gzipped - AIM} above the aim of ${AIM}`);
if (gzipped > CEILING) throw new Error(`the client has grown past ${CEILING} bytes`);
