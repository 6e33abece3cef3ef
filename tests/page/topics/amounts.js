import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { follow, heaviestPath, names, press, valueOf } from "../controls.js";
import { exported, folder, root } from "../pages.js";
import { open } from "../report.js";

test("every metric, thread and unit has the total of the export", async () => {
  const page = await open("table out.bin");
  for (const metric of ["peak", "leaks", "growth", "allocated", "temporary"]) {
    await page.click(`#metric-${metric}`);
    for (const [label, flag] of [
      ["All threads", ""],
      ["Thread 0x2 (worker)", " --thread worker"],
    ]) {
      const { total } = exported(`out.bin --metric ${metric}${flag}`);
      await page.selectOption("#who", { label });
      await page.click("#by-count");
      assert.equal(await valueOf(page, "#total"), total.count);
      await page.click("#by-size");
      assert.equal(await valueOf(page, "#total"), total.value);
    }
  }
});

test("a focused page has the peak of that code, in the whole run and in a range", async () => {
  for (const [words, peak] of [
    ["--focus leak", 60 * 20_000],
    ["--focus leak --snapshots 25:39", 40 * 20_000],
    ["--focus scratch", 3_000],
  ]) {
    const page = await open(`table out.bin --metric peak ${words}`);
    assert.equal(await valueOf(page, "#total"), peak);
  }
});

test("processes that overlap in part agree with the export, together and alone", async () => {
  for (const range of ["", " --from 100ms --to 340ms", " --from 650ms"]) {
    const page = await open(`table out.bin second.bin${range}`);
    for (const [who, flag] of [
      ["", ""],
      ["p0", " --process 100"],
      ["p1", " --process 200"],
    ]) {
      for (const metric of ["peak", "leaks", "growth"]) {
        await follow(page, `metric=${metric}&who=${who}`);
        const words = `out.bin second.bin --metric ${metric}${range}${flag}`;
        assert.equal(await valueOf(page, "#total"), exported(words).total.value, words);
      }
    }
  }
});

test("a profile is worded by its metric's row", async () => {
  for (const [name, caption, count, value] of [
    ["go-cpu", /samples of CPU time$/, "Samples", "Time"],
    ["go-heap", /objects in use$/, "Objects", "Size"],
  ]) {
    copyFileSync(join(root, `tests/fixtures/pprof/${name}.pb.gz`), join(folder, name));
    const page = await open(`table ${name}`);
    assert.match(await page.textContent("#caption"), caption);
    assert.equal(await page.textContent("#sort-other"), count);
    await press(page, "c");
    assert.equal(await page.textContent("#sort-other"), value);
  }
});

test("empty, killed and aggregated captures get what applies", async () => {
  const empty = await open("flamegraph empty.bin");
  assert.ok(await empty.isVisible("#flame-empty"));
  await press(empty, "1", "]", "3", "ArrowDown", "4");
  assert.match(await empty.innerText("#info"), /memray, version 11/);
  assert.match(await (await open("flamegraph killed.bin")).textContent("header"), /Incomplete/);
  copyFileSync(join(root, "tests/fixtures/memray/v13-aggregate.bin"), join(folder, "sums.bin"));
  const aggregated = await open("flamegraph sums.bin");
  await aggregated.click("#tab-flame");
  assert.deepEqual(await aggregated.locator("[id^=metric-]").allTextContents(), [
    "Peak",
    "Left at the end",
  ]);
  assert.equal(await valueOf(aggregated, "#total"), exported("sums.bin").total.value);
});

test("what is held is shown by reference path", async () => {
  copyFileSync(join(root, "tests/fixtures/tracer/census.bin"), join(folder, "census.bin"));
  const flame = await open("flamegraph census.bin --metric held");
  assert.deepEqual(await heaviestPath(flame, 2), ["enum", ".Flag"]);
  const table = await open("table census.bin");
  await table.click("#metric-held");
  assert.equal(await valueOf(table, "#total"), 14_403_556);
  assert.deepEqual((await names(table)).slice(0, 3), [".Flag", ".TABLE", "[*]"]);
});
