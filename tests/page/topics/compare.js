import assert from "node:assert/strict";
import { test } from "node:test";
import { drag, names, valueOf } from "../controls.js";
import { exported, run } from "../pages.js";
import { open } from "../report.js";

test("a baseline adds a comparison that agrees with diff", async () => {
  const page = await open("flamegraph fixed.bin --baseline out.bin");
  assert.match(await page.textContent("#findings"), /1 leak fixed \(leak\), none new/);
  assert.equal(await valueOf(page, "#total"), -1_200_000);
  assert.equal((await names(page))[0], "iterencode");
  await page.click("#metric-peak");
  const change = exported("fixed.bin").total.value - exported("out.bin").total.value;
  assert.equal(await valueOf(page, "#total"), change);
});

test("it opens on the metric that changed, describes the baseline, and rows have source", async () => {
  const page = await open("flamegraph regressed.bin --baseline out.bin");
  assert.equal(await valueOf(page, "#total"), 48_000_000);
  assert.match(await page.textContent("#findings"), /1 leak remains.*Peak rose by 48.0 MB/);
  assert.match(await page.textContent("#caption"), /against out.bin \(app.py, 600 ms, complete\)/);
  assert.match(await page.textContent("tbody td"), /^spike app.py:15$/);
  assert.equal(await page.textContent(".source .here"), "15statement_15()");
  assert.match(await page.textContent("#info"), /Baseline: out.bin/);
});

test("a new leak is in the header, and one click from its line", async () => {
  const page = await open("flamegraph out.bin --baseline fixed.bin");
  assert.match(await page.textContent("#findings"), /1 leak is new \(leak\)/);
  await page.click("#findings >> text=Details");
  assert.match(
    await page.textContent("#outcome li"),
    /^newleak app.py:7 statement_7\(\)\+2.0 MB\/s now/,
  );
});

test("Count has a function whose bytes did not change", async () => {
  const page = await open("flamegraph many.bin --baseline few.bin");
  await page.click("#by-count");
  assert.match(await page.textContent("tbody tr"), /^split app.py:9\+598/);
});

test("the table goes past 1,000 functions, and says when it has to stop", async () => {
  const words = "flamegraph crowded.bin --baseline few.bin --leaks";
  const { functions } = JSON.parse(run("diff --json --leaks few.bin crowded.bin"));
  assert.ok(functions.length > 1000);
  for (const limit of ["", " --max-page-size 125k"]) {
    const page = await open(words + limit);
    const text = (await page.innerText("#table")).replaceAll(",", "");
    const [more, unlisted] = [/(\d+) more rows/, /(\d+) more functions/].map((form) =>
      Number(text.match(form)?.[1] ?? 0),
    );
    assert.equal((await names(page)).length + more + unlisted, functions.length);
    assert.equal(unlisted > 0, limit !== "");
  }
});

test("Compare follows a range, over the same times of both runs", async () => {
  const page = await open("flamegraph out.bin --baseline fixed.bin");
  await drag(page, 20, 35);
  for (const metric of ["leaks", "growth", "peak"]) {
    await page.click(`#metric-${metric}`);
    const [after, before] = ["out", "fixed"].map(
      (name) => exported(`${name}.bin --metric ${metric} --snapshots 20:35`).total.value,
    );
    assert.equal(await valueOf(page, "#total"), after - before);
    assert.equal((await names(page))[0], "iterencode");
  }
  assert.match(await page.textContent("#caption"), /against fixed.bin from 200 ms to 360 ms/);
});
