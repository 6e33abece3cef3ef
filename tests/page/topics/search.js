import assert from "node:assert/strict";
import { test } from "node:test";
import { names, press } from "../controls.js";
import { open } from "../report.js";

test("search counts folded frames and source, and filters the table", async () => {
  const page = await open("flamegraph out.bin --leaks");
  await press(page, "/");
  await page.keyboard.type("ENCODE");
  assert.equal(await page.textContent("#matches"), "4 matches, 1.3 MB, 68%");
  await page.fill("#search", "statement_11(");
  await press(page, "Enter", "3");
  assert.deepEqual(await names(page), ["cache"]);
  await press(page, "Escape");
  await page.click("#sort-name");
  assert.deepEqual((await names(page)).slice(1, 4), ["cache", "dumps", "encode"]);
  await page.click("#table >> text=dumps");
  assert.match(await page.textContent("#callers"), /^leak1.2 MB$/);
  assert.match(await page.textContent("#callees"), /^encode1.2 MB$/);
});

test("search takes a regular expression, and one that never ends leaves the page working", async () => {
  const page = await open("table out.bin --leaks", {}); // the clock is the context's
  await page.clock.install();
  await page.fill("#search", "^(DUMPS|cach.)$");
  await page.waitForSelector("#matches >> text=2 matches");
  assert.deepEqual((await names(page)).sort(), ["cache", "dumps"]);
  await page.fill("#search", "((.*)*)*\\0");
  await page.clock.fastForward(60_000);
  assert.equal(await page.textContent("#matches"), "The pattern takes too long");
  await page.fill("#search", "dumps");
  assert.deepEqual(await names(page), ["dumps"]);
});
