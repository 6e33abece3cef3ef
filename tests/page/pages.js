// Runs the program on the captures of tests/support/captures.py and diagnosed.py, in a new folder.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const folder = mkdtempSync(join(tmpdir(), "tracekit-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
for (const writer of ["tests.support.captures", "tests.page.diagnosed"])
  execFileSync("python3", ["-m", writer, folder], { cwd: root });

const program = resolve(root, process.env.TRACEKIT ?? "build/tracekit");
let pages = 0;

function once(work) {
  const results = new Map();
  return (words) => results.get(words) ?? results.set(words, work(words)).get(words);
}

export const run = (words) =>
  execFileSync(program, words.split(" "), { cwd: folder, stdio: "pipe", maxBuffer: 1e9 });

export const exported = once((words) => JSON.parse(run(`transform json -o - ${words}`)));

export const summary = once((words) => JSON.parse(run(`summary --json ${words}`)));

/** Writes a page, and gives its path. */
export function write(words) {
  const path = join(folder, `${pages++}.html`);
  run(`${words} -o ${path}`);
  return path;
}

/** The same, but tests that ask for the same page share it. */
export const written = once(write);
