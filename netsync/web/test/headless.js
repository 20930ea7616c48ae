// Runs the real `headless` command for the tests. HEADLESS names a binary that is already built.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

let binary = process.env.HEADLESS;

/** Builds one of the module's commands, and returns the binary's path. */
export function build(command) {
  const directory = mkdtempSync(join(tmpdir(), "driftless-")), path = join(directory, "command.exe");
  process.on("exit", () => rmSync(directory, { recursive: true }));
  execFileSync("go", ["build", "-o", path, command], { cwd: new URL("../../../", import.meta.url) });
  return path;
}

export const headless = () => (binary ||= build("./cmd/headless"));

/** Starts `headless serve` on loopback. It stops by itself in five minutes, should a test never say so. */
export async function serve(flags = [], port = 0) {
  const child = spawn(headless(), ["serve", "--quiet", "--duration", "5m", "--listen", `127.0.0.1:${port}`, ...flags], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  for await (const line of createInterface({ input: child.stdout })) {
    const host = line.match(/ws:\/\/(\S+)\/ws/)?.[1];
    if (!host) continue;
    child.stdout.resume();
    const stop = (signal) => (child.kill(signal), exited);
    return { port: host.split(":")[1], page: `http://${host}/`, url: `ws://${host}/ws`, stop };
  }
  throw new Error("headless serve ended before it listened");
}
