import assert from "node:assert/strict";
import { test } from "node:test";
import { names, valueOf } from "../controls.js";
import { exported } from "../pages.js";
import { open } from "../report.js";

test("a baseline adds a comparison that agrees with diff", async () => {
  const page = await open("flamegraph fixed.bin --baseline out.bin");
  assert.match(await page.textContent("#findings"), /leak grew in the baseline, and has stopped/);
  assert.equal(await valueOf(page, "#total"), -1_200_000);
  assert.equal((await names(page))[0], "iterencode");
  await page.click("#metric-peak");
  const change = exported("fixed.bin").total.value - exported("out.bin").total.value;
  assert.equal(await valueOf(page, "#total"), change);
});
