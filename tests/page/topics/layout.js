import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { crumbs, heaviestPath, isInWindow, picked, press } from "../controls.js";
import { written } from "../pages.js";
import { open } from "../report.js";

test("on a phone in the dark nothing is wider than the screen, and canvases are sharp", async () => {
  const viewport = { width: 360, height: 740 };
  const page = await open("flamegraph out.bin --baseline fixed.bin", {
    viewport,
    deviceScaleFactor: 3,
    colorScheme: "dark",
  });
  for (const key of ["1", "2", "3", "4", "5", "6"]) {
    await press(page, key);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  }
  const density = await page.$eval(
    "#timeline-canvas",
    (canvas) => canvas.width / canvas.clientWidth,
  );
  assert.equal(density, 3);
  assert.equal(
    await page.$eval("body", (body) => getComputedStyle(body).backgroundColor),
    "rgb(20, 23, 28)",
  );
});

test("on a laptop the callers are in view, and no figure is clipped", async () => {
  const page = await open("flamegraph out.bin", { viewport: { width: 1366, height: 650 } });
  const clipped = () =>
    page.$$eval(
      "td.number",
      (cells) => cells.filter((td) => td.scrollWidth > td.clientWidth).length,
    );
  await page.$eval("td.number b", (growth) => (growth.textContent = "+954.9 kB/s"));
  assert.equal(await clipped(), 0);
  await press(page, "3", "ArrowDown", "ArrowDown");
  assert.ok(await isInWindow(page, "#callers"));
});

test("in a narrow window the keyboard's selection stays in view", async () => {
  const page = await open("flamegraph out.bin --leaks", { viewport: { width: 390, height: 500 } });
  await press(page, "f");
  await heaviestPath(page, 5);
  const { y } = await page.locator("#flame-canvas").boundingBox();
  assert.ok(y + 6 * 22 <= 500, `the sixth bar ends at ${y + 6 * 22}`);
  await page.goto(pathToFileURL(written("flamegraph crowded.bin --leaks")).href);
  await page.waitForSelector("#total");
  await press(page, "ArrowDown", ...Array(5).fill("ArrowRight"));
  assert.equal(await picked(page), "tiny0");
  assert.deepEqual(await crumbs(page), ["all", "1,000 smaller"]);
});
