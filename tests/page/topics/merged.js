import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { follow, names, press, valueOf } from "../controls.js";
import { exported, run, summary } from "../pages.js";
import { open } from "../report.js";

test("a size limit merges frames and time, says so, and keeps totals exact", async () => {
  const page = await open("table wide.bin --max-page-size 120kB --leaks --from 1s --to 3s");
  assert.ok(statSync(page.path).size <= 120_000);
  assert.match(await page.textContent("#merged"), /small frames.*400 snapshots into/);
  assert.equal(
    await valueOf(page, "#total"),
    exported("wide.bin --leaks --from 1s --to 3s").total.value,
  );
  await page.click("#whole-run");
  await page.click("#sort-total");
  const [largest] = summary("--leaks wide.bin").rows;
  assert.equal((await names(page))[0], largest.function);
  const cells = page.locator("tbody tr >> nth=0").locator("td.amount [title]");
  assert.equal(await cells.nth(0).getAttribute("title"), String(largest.own.value));
  assert.equal(await cells.nth(1).getAttribute("title"), String(largest.total.value));
  assert.throws(() => run("table wide.bin --max-page-size 1kB"), /the smallest page .* has \d+,/);
});

const MERGED = "table wide.bin --max-page-size 250kB --leaks";

/** A function's callers and callees, from the stacks that the command line exports. */
function neighboursOf(name, words) {
  const sums = { callers: {}, callees: {} };
  const folded = run(`transform folded -o - wide.bin ${words}`).toString();
  for (const [, stack, value] of folded.matchAll(/^(.*) (\d+)$/gm)) {
    const path = stack.split(";").map((frame) => frame.match(/^\w+/)[0]);
    if (!path.includes(name)) continue;
    const found = {
      callers: path[path.indexOf(name) - 1],
      callees: path[path.lastIndexOf(name) + 1],
    };
    for (const [side, other] of Object.entries(found))
      if (other) sums[side][other] = (sums[side][other] ?? 0) + Number(value);
  }
  return sums;
}

/** Those on the page, as [name, value, text]. */
async function shownNeighbours(page, side) {
  return page.$eval(`#${side}`, (list) => {
    list.querySelector(".more button")?.click();
    return [...list.children].map(({ lastChild: amount, firstChild: name }) => [
      name.querySelector("b").textContent,
      Number(amount.title),
      amount.textContent,
    ]);
  });
}

test("on a merged page, search, callers and callees have the command line's figures", async () => {
  const page = await open(MERGED);
  assert.match(await page.textContent("#merged"), /small frames/);
  for (const name of ["f7", "rare"]) {
    const { total } = summary("--leaks wide.bin").rows.find((row) => row.function === name);
    await page.fill("#search", name);
    assert.equal(await valueOf(page, "#matches"), total.value);
    assert.equal(await valueOf(page, "#picked"), total.value);
    assert.doesNotMatch(await page.textContent("#app"), /at least/);
    for (const [side, sums] of Object.entries(neighboursOf(name, "--leaks")))
      assert.deepEqual(Object.fromEntries(await shownNeighbours(page, side)), sums);
  }
});

test("where merging may lower a figure, the page says at least", async () => {
  const page = await open(MERGED);
  await page.fill("#search", "f1");
  assert.match(await page.textContent("#matches"), /^3 functions, at least/);
  assert.ok(
    (await valueOf(page, "#matches")) <= exported("wide.bin --leaks --focus f1").total.value,
  );

  const words = "--leaks --from 1s --to 3s";
  const ranged = await open(`table wide.bin --max-page-size 120kB ${words}`);
  await ranged.fill("#search", "f7");
  const { total } = summary(`wide.bin ${words}`).rows.find((row) => row.function === "f7");
  for (const id of ["#matches", "#picked"]) {
    assert.match(await ranged.textContent(id), /at least/);
    assert.ok((await valueOf(ranged, id)) <= total.value);
  }
  assert.match(await ranged.textContent("tbody"), /≥/);
  for (const [side, sums] of Object.entries(neighboursOf("f7", words)))
    for (const [name, value, text] of await shownNeighbours(ranged, side))
      assert.ok(
        name === "(smaller frames)" || (/^at least/.test(text) && value <= sums[name]),
        name,
      );
  await ranged.fill("#search", "rare");
  assert.equal(await ranged.textContent("#matches"), "No match, unless in merged frames");
});

test("imports are merged first, which leaves the user's own figures exact in a range", async () => {
  const page = await open("table importing.bin --leaks");
  assert.match(await page.textContent("#merged"), /small frames/);
  await page.fill("#search", "load0");
  assert.match(await page.textContent("#matches"), /^1 function, 1.0 kB/);
  await follow(page, "range=1.2&query=work");
  assert.match(await page.textContent("#matches"), /^1 function, 2.0 kB/);
  assert.equal(await page.textContent("#callers"), "main app.py2.0 kB");
  await follow(page, "tab=flame&imports=false&inverted=true&query=compile");
  await press(page, "Enter");
  assert.match(await page.textContent("#picked"), /^at least/);
  const roomy = await open("table importing.bin --max-page-size 20MB");
  assert.equal(await roomy.textContent("#merged"), "");
});
