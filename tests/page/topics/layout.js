import assert from "node:assert/strict";
import { test } from "node:test";
import { press } from "../controls.js";
import { open } from "../report.js";

test("on a phone in the dark nothing is wider than the screen, and canvases are sharp", async () => {
  const viewport = { width: 360, height: 740 };
  const page = await open("flamegraph out.bin --baseline fixed.bin", {
    viewport,
    deviceScaleFactor: 3,
    colorScheme: "dark",
  });
  for (const key of ["1", "2", "3", "4", "5"]) {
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
