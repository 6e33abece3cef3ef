import assert from "node:assert/strict";
import { test } from "node:test";
import { names, press, textsOf, valueOf } from "../controls.js";
import { exported } from "../pages.js";
import { open } from "../report.js";

const FAMILY = "flamegraph --workers family.bin";

test("the one of 40 workers that leaks is named, listed first and can be chosen", async () => {
  const page = await open(FAMILY);
  assert.match(await page.textContent("#findings"), /leak app.py:7 grows .* in process 238/);
  assert.match(await page.textContent("#workers li"), /^238growing/);
  assert.match(await page.textContent("#legend"), /RSS of all processes, summed/);
  await page.click("#workers .more button");
  assert.equal((await textsOf(page, "#workers li")).length, 41);
  await page.selectOption("#who", { label: "Process 238 (growing)" });
  assert.match(await page.textContent("#caption"), /^1 leak in process 238/);
  assert.match(await page.textContent("#legend"), /RSS of process 238/);
  await press(page, "3");
  const own = exported("--workers family.bin --process 238");
  assert.equal(await valueOf(page, "#total"), own.total.value);
});

test("a healthy worker is not called growing", async () => {
  const page = await open(FAMILY);
  await page.click("#workers >> text=201");
  assert.match(await page.textContent("#caption"), /^No leak is seen in process 201.*500.0 kB/);
  assert.deepEqual(await names(page), ["cache", "leak"]);
  assert.equal(await page.$(".finding, tbody .growing"), null);
  await page.dblclick("tbody >> text=leak");
  await page.click("#metric-allocated");
  assert.equal(await valueOf(page, "#total"), 1_700_000);
  assert.doesNotMatch(await page.innerText("main"), /growing/);
});

test("a worker that may have been killed is not called complete", async () => {
  const page = await open(FAMILY);
  assert.match(await page.textContent("#facts"), /1 worker without an end mark$/);
  assert.match(
    await page.textContent("#workers li:nth-child(2)"),
    /^205.*until 405 ms.*or was killed/,
  );
  const cut = await open("flamegraph second.bin killed.bin");
  assert.match(await cut.textContent("#workers .cut"), /incomplete: the process was killed/);
});

test("a page of the parent alone says that workers are unread, and that it cannot judge", async () => {
  const page = await open("flamegraph family.bin");
  assert.match(await page.textContent("#findings"), /^Growth cannot be judged, as .*40 captures/);
  await page.click("#facts .chip");
  assert.match(await page.textContent("#info .warning"), /40 captures .* unread .* add --workers/);
});
