import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { names, picked, valueOf } from "../controls.js";
import { exported, folder } from "../pages.js";
import { open } from "../report.js";

test("it opens on the leak, and its findings lead to their frames", async () => {
  const page = await open("flamegraph out.bin");
  assert.equal(await page.textContent("[role=tab][aria-selected=true]"), "Leaks");
  assert.equal((await names(page))[0], "leak");
  assert.match(
    await page.textContent("#findings"),
    /leak app.py:7 grows 2.0 MB\/s.*spike app.py:15 answers for 85%/,
  );
  assert.equal(await page.textContent(".source .here"), "7statement_7()");
  await page.click("#findings >> text=spike");
  assert.equal(await picked(page), "spike");
  assert.equal(await valueOf(page, "#picked"), 8_000_000);
});

test("suppressed stacks leave the leak report and the comparison, but not the flame graph", async () => {
  writeFileSync(join(folder, "rules"), "leak:^leak$\n");
  const page = await open("flamegraph out.bin --suppressions rules");
  await page.click("[role=tab] >> text=Leaks");
  assert.ok(!(await names(page)).includes("leak"));
  assert.match(await page.textContent("#findings"), /Nothing is still growing/);
  assert.match(await page.innerText("body"), /1.2 MB suppressed: leak:\^leak\$/);
  const flame = await open("flamegraph out.bin --suppressions rules --leaks");
  assert.equal(await valueOf(flame, "#total"), exported("out.bin --leaks").total.value);
  const both = await open("flamegraph out.bin --suppressions rules --leaks --baseline fixed.bin");
  assert.equal(await valueOf(both, "#total"), 0);
  assert.match(await both.textContent("#caption"), /without what is suppressed/);
});

test("a run that cannot be judged is not said to be free of growth", async () => {
  const page = await open("flamegraph fixed.bin --focus leak --focus nowhere");
  assert.match(await page.textContent("#findings"), /^Growth cannot be judged, as .*'nowhere'/);
});
