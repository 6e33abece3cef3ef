import assert from "node:assert/strict";
import { test } from "node:test";
import { crumbs, names, picked, press } from "../controls.js";
import { open } from "../report.js";

test("search counts folded frames and source, and filters the table", async () => {
  const page = await open("flamegraph out.bin --leaks");
  await press(page, "/");
  await page.keyboard.type("ENCODE");
  assert.equal(await page.textContent("#matches"), "4 functions, 1.3 MB, 68%");
  await page.fill("#search", "statement_11(");
  await press(page, "ArrowDown", "4");
  assert.deepEqual(await names(page), ["cache"]);
  await press(page, "Escape");
  await page.click("#sort-name");
  assert.deepEqual((await names(page)).slice(1, 4), ["cache", "dumps", "encode"]);
  await page.click("#table >> text=dumps");
  assert.match(await page.textContent("#callers"), /^leak app.py1.2 MB$/);
  assert.match(await page.textContent("#callees"), /^encode json\/encoder.py1.2 MB$/);
});

test("search takes a regular expression, and one that never ends leaves the page working", async () => {
  const page = await open("table out.bin --leaks", {}); // the clock is the context's
  await page.clock.install();
  await page.fill("#search", "^(DUMPS|cach.)$");
  await page.waitForSelector("#matches >> text=2 functions");
  assert.deepEqual((await names(page)).sort(), ["cache", "dumps"]);
  await page.fill("#search", "((.*)*)*\\0");
  await page.clock.fastForward(60_000);
  assert.equal(await page.textContent("#matches"), "The pattern takes too long");
  await page.fill("#search", "dumps");
  assert.deepEqual(await names(page), ["dumps"]);
});

test("matches in source are offered, and not counted with those in names", async () => {
  const page = await open("flamegraph crowded.bin --leaks");
  await page.fill("#search", "statement_");
  assert.match(await page.textContent("#matches"), /^1 function, 800.0 kB/);
  await page.click("text=more in source");
  assert.match(await page.textContent("#matches"), /^[\d,]+ lines of source/);
});

test("Enter and n step through the matches, opening whatever hides them", async () => {
  const page = await open("flamegraph crowded.bin --leaks");
  await page.fill("#search", "compile");
  assert.match(await page.textContent("#matches"), /^1 function, 500.0 kB/);
  await press(page, "Enter");
  assert.equal(await picked(page), "compile");
  assert.equal(await page.getAttribute("#imports", "aria-pressed"), "false");
  await page.fill("#search", "tiny99");
  await press(page, "Enter", "Enter", "ArrowDown", "n", "n", "N");
  assert.equal(await picked(page), "tiny991");
  assert.equal(await page.textContent("#match-position"), "3 of 11");
  assert.match((await crumbs(page)).at(-1), /smaller/);
  await press(page, "v", "n", "n");
  assert.equal(await picked(page), "tiny990");
  await page.click("#tab-functions");
  await page.click("#next-match");
  assert.equal(await picked(page), "tiny991");
});
