// Writes pages with the program, and opens them in a browser that notes every request and error.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, afterEach } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "../support/browser.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const folder = mkdtempSync(join(tmpdir(), "tracekit-"));
const program = resolve(root, process.env.TRACEKIT ?? "build/tracekit");
execFileSync("python3", ["-m", "tests.support.captures", folder], { cwd: root });
const browser = await launch();
const faults = [];
let pages = 0;

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(faults.splice(0), []);
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

export const run = (words) =>
  execFileSync(program, words.split(" "), { cwd: folder, stdio: "pipe", maxBuffer: 1e9 });

export const exported = (words) => JSON.parse(run(`transform json -o - ${words}`));

export async function open(words, options = {}) {
  const path = join(folder, `${pages++}.html`);
  run(`${words} -o ${path}`);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => {
    if (!request.isNavigationRequest() && !request.url().startsWith("blob:"))
      faults.push(`requested ${request.url()}`);
  });
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector("#notice", { state: "hidden" });
  return Object.assign(page, { path });
}

export const valueOf = async (page, id) => Number(await page.getAttribute(id, "data-value"));

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export async function follow(page, fragment) {
  await page.evaluate((hash) => (location.hash = hash), fragment);
}
