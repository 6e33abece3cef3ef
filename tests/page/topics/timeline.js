import assert from "node:assert/strict";
import { test } from "node:test";
import { pointAt, press, valueOf } from "../controls.js";
import { exported } from "../pages.js";
import { open } from "../report.js";

test("a click shows what was live, and a drag the net change or what outlived it", async () => {
  const page = await open("flamegraph out.bin");
  const total = (words) => exported(`out.bin ${words}`).total.value;
  await page.mouse.click(...(await pointAt(page, 20)));
  assert.equal(await valueOf(page, "#total"), total("--snapshots 20:20"));
  await page.mouse.move(...(await pointAt(page, 10)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, 31)), { steps: 4 });
  await page.mouse.up();
  assert.equal(await valueOf(page, "#total"), total("--metric growth --snapshots 10:31"));
  await page.click("#metric-leaks");
  assert.equal(await valueOf(page, "#total"), total("--leaks --snapshots 10:31"));
  await press(page, "]", "}");
  assert.equal(await valueOf(page, "#total"), total("--leaks --snapshots 11:33"));
  await page.click("#metric-peak");
  assert.equal(await valueOf(page, "#total"), total("--snapshots 11:33"));
  await page.click("#whole-run");
  await page.click("#metric-leaks");
  assert.equal(await valueOf(page, "#total"), total("--leaks"));
});
