import assert from "node:assert/strict";
import { test } from "node:test";
import { drag, names, picked, valueOf } from "../controls.js";
import { run } from "../pages.js";
import { open } from "../report.js";

test("with no finding it says so, and opens on the report of peak, for any range", async () => {
  const page = await open("flamegraph fixed.bin");
  const shown = async () => {
    const bytes = await page.$$eval("td.amount [title]", (all) => all.map(({ title }) => +title));
    return (await names(page)).map((name, i) => [name, bytes[i]]);
  };
  const expected = ({ lines }) => lines.map((line) => [line.function, line.bytes]);
  const report = JSON.parse(run("peak --json fixed.bin"));
  assert.match(await page.textContent("#findings"), /Nothing is still growing/);
  assert.deepEqual(await shown(), expected(report));
  assert.match(
    await page.textContent("tbody tr"),
    /statement_15\(\)called from serve \(app.py:5\)/,
  );
  assert.ok((await page.textContent("#rss")).endsWith(report.rss.explanation));
  assert.equal(await picked(page), "spike");
  await drag(page, 10, 25);
  const ranged = JSON.parse(run("peak --json fixed.bin --snapshots 10:25"));
  assert.deepEqual(await shown(), expected(ranged));
  assert.equal(await valueOf(page, "#total"), ranged.peak_bytes);
});
