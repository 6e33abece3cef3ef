import assert from "node:assert/strict";
import { test } from "node:test";
import { drag, follow, picked, pointAt, press, valueOf } from "../controls.js";
import { exported } from "../pages.js";
import { open } from "../report.js";

const total = (words) => exported(`out.bin ${words}`).total.value;

test("a drag keeps the metric, and every metric has the export's total over it", async () => {
  const page = await open("flamegraph out.bin --metric peak");
  await drag(page, 10, 31);
  assert.equal(await page.getAttribute("#metric-peak", "aria-pressed"), "true");
  assert.equal(await valueOf(page, "#total"), total("--snapshots 10:31"));
  await page.click("#metric-growth");
  assert.equal(await valueOf(page, "#total"), total("--metric growth --snapshots 10:31"));
  await page.click("#metric-leaks");
  assert.equal(await valueOf(page, "#total"), total("--leaks --snapshots 10:31"));
  await press(page, "]", "}");
  assert.equal(await valueOf(page, "#total"), total("--leaks --snapshots 11:33"));
  await page.click("#whole-run");
  assert.equal(await valueOf(page, "#total"), total("--leaks"));
});

test("a click shows the peak of its bucket and calls it so, whatever was shown before", async () => {
  const page = await open("flamegraph out.bin");
  await page.click("text=Show in the flame graph");
  await page.mouse.click(...(await pointAt(page, 20)));
  assert.equal(await valueOf(page, "#total"), total("--snapshots 20:20"));
  assert.match(await page.textContent("#caption"), /at the peak from 200 ms to 210 ms$/);
  await page.click("#metric-leaks");
  await page.mouse.click(...(await pointAt(page, 31)));
  assert.equal(await valueOf(page, "#total"), total("--snapshots 31:31"));
  const before = page.url();
  await page.mouse.click(...(await pointAt(page, 5)), { button: "right" });
  assert.equal(page.url(), before, "a right click selects nothing");
});

test("a page made for a range says nothing about the end of the run", async () => {
  const page = await open("flamegraph fixed.bin --leaks --snapshots 5:50");
  for (const tab of ["leaks", "flame", "functions"]) {
    await page.click(`#tab-${tab}`);
    assert.doesNotMatch(await page.innerText("#app"), /left at the end/i);
    assert.match(await page.textContent("#caption"), /not freed from 50 ms to 510 ms/);
  }
});

test("every spike leads to the line that made it", async () => {
  const page = await open("flamegraph crowded.bin");
  await page.mouse.click(...(await pointAt(page, 15.7)));
  assert.equal(await picked(page), "burst15");
  assert.equal(await valueOf(page, "#picked"), 3_000_000);
  await press(page, "s");
  assert.equal(await picked(page), "burst40");
  await page.click("#legend >> text=burst15");
  assert.equal(await valueOf(page, "#picked"), 3_000_000);
});

test("the heap and RSS are on the timeline of every metric and thread", async () => {
  const page = await open("flamegraph out.bin");
  for (const choice of ["metric=peak", "metric=allocated", "metric=temporary", "who=t1"]) {
    await follow(page, `tab=flame&${choice}`);
    assert.match(await page.textContent("#legend"), /heap.*RSS/i, choice);
    await page.mouse.move(0, 0);
    await page.mouse.move(...(await pointAt(page, 31)));
    assert.match(await page.textContent("#tooltip"), /(Peak|heap)9.4 MB.*RSS9.0 MB/, choice);
  }
});
