import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { names, valueOf } from "../controls.js";
import { exported, run } from "../pages.js";
import { open } from "../report.js";

test("a size limit merges frames and time, says so, and keeps totals exact", async () => {
  const page = await open("table wide.bin --max-page-size 90kB --leaks --from 1s --to 3s");
  assert.ok(statSync(page.path).size <= 90_000);
  assert.match(await page.textContent("#merged"), /small frames.*400 snapshots into/);
  assert.equal(
    await valueOf(page, "#total"),
    exported("wide.bin --leaks --from 1s --to 3s").total.value,
  );
  await page.click("#whole-run");
  await page.click("#sort-total");
  const [largest] = JSON.parse(run("summary --json --leaks wide.bin")).rows;
  assert.equal((await names(page))[0], largest.function);
  const cells = page.locator("tbody tr >> nth=0").locator("td.amount [title]");
  assert.equal(await cells.nth(0).getAttribute("title"), String(largest.own.value));
  assert.equal(await cells.nth(1).getAttribute("title"), String(largest.total.value));
  assert.throws(() => run("table wide.bin --max-page-size 1kB"), /the smallest page .* has \d+,/);
});
