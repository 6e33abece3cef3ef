import assert from "node:assert/strict";
import { chmodSync, copyFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exported, folder, follow, open, press, root, run, valueOf } from "./report.js";

const picked = (page) => page.textContent("#panel h2");
const names = (page) => page.locator("#table td.name b").allTextContents();

/** The names of the bars from the top down, by the heaviest child. */
async function heaviestPath(page, depth) {
  const path = [];
  for (let i = 0; i < depth; i++) {
    await press(page, "ArrowDown");
    path.push(await picked(page));
  }
  return path;
}

/** The middle of a 10 ms epoch of out.bin on the timeline. */
async function pointAt(page, epoch) {
  const { x, y, width } = await page.locator("#timeline-canvas").boundingBox();
  return [x + 58 + ((width - 66) * (epoch + 0.5)) / 60, y + 50];
}

test("it opens on the leak, and its findings lead to their frames", async () => {
  const page = await open("flamegraph out.bin");
  assert.equal(await page.textContent("[role=tab][aria-selected=true]"), "Leaks");
  assert.equal((await names(page))[0], "leak");
  assert.match(
    await page.textContent("#findings"),
    /leak app.py:7 grows 2.0 MB\/s.*spike holds 85%/,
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
  assert.match(await page.textContent("#findings"), /Nothing is growing/);
  assert.match(await page.innerText("body"), /1.2 MB suppressed: leak:\^leak\$/);
  const flame = await open("flamegraph out.bin --suppressions rules --leaks");
  assert.equal(await valueOf(flame, "#total"), exported("out.bin --leaks").total.value);
  const both = await open("flamegraph out.bin --suppressions rules --leaks --baseline fixed.bin");
  assert.equal(await valueOf(both, "#total"), 0);
  assert.match(await both.textContent("#caption"), /without what is suppressed/);
});

test("a run that cannot be judged is not said to be free of growth", async () => {
  const page = await open("flamegraph fixed.bin --focus leak --focus nowhere");
  assert.doesNotMatch(await page.textContent("#findings"), /Nothing is growing/);
});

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

test("folds hide frames until they are opened, and inverting begins at the innermost", async () => {
  const page = await open("flamegraph out.bin --leaks");
  assert.deepEqual(await heaviestPath(page, 4), ["main", "leak", "dumps", "2 frames in json"]);
  await press(page, "Enter");
  assert.deepEqual(await heaviestPath(page, 2), ["encode", "iterencode"]);
  await press(page, "Escape", "ArrowDown", "ArrowRight", "ArrowRight");
  assert.deepEqual(await heaviestPath(page, 1), ["walk ×51"]);
  await press(page, "ArrowUp", "ArrowRight");
  assert.equal(await picked(page), "(imports)");
  assert.equal(await valueOf(page, "#picked"), 70_000);
  await page.click("text=Show everything");
  await press(page, "v");
  assert.deepEqual(await heaviestPath(page, 4), ["iterencode", "encode", "dumps", "leak"]);
  assert.equal(await valueOf(page, "#picked"), 1_200_000);
  await page.selectOption("#who", "split");
  await page.locator("#who").blur();
  assert.deepEqual(await heaviestPath(page, 2), ["thread 0x1", "iterencode"]);
});

test("a double click zooms, the fragment keeps it, and Back and Escape undo it", async () => {
  const page = await open("flamegraph out.bin --metric peak");
  const crumbs = () => page.locator("#crumbs li").allTextContents();
  await page.dblclick("#flame-canvas", { position: { x: 50, y: 55 } });
  assert.deepEqual(await crumbs(), ["all", "serve", "spike"]);
  await page.reload();
  await page.waitForSelector("#crumbs li");
  await press(page, "Escape");
  assert.deepEqual(await crumbs(), ["all", "serve"]);
  await page.goBack();
  assert.deepEqual(await crumbs(), ["all", "serve", "spike"]);
  await follow(page, "tab=nope&metric=constructor&range=9.-4&zoom=x.y&who=t99&sort=-");
  assert.equal(await valueOf(page, "#total"), exported("out.bin").total.value);
});

test("search counts folded frames and source, and filters the table", async () => {
  const page = await open("flamegraph out.bin --leaks");
  await press(page, "/");
  await page.keyboard.type("ENCODE");
  assert.equal(await page.textContent("#matches"), "4 matches, 1.3 MB, 68%");
  await page.fill("#search", "statement_11(");
  await press(page, "Enter", "3");
  assert.deepEqual(await names(page), ["cache"]);
  await press(page, "Escape");
  await page.click("#sort-name");
  assert.deepEqual((await names(page)).slice(1, 4), ["cache", "dumps", "encode"]);
  await page.click("#table >> text=dumps");
  assert.match(await page.textContent("#callers"), /^leak1.2 MB$/);
  assert.match(await page.textContent("#callees"), /^encode1.2 MB$/);
});

test("search takes a regular expression, and one that never ends leaves the page working", async () => {
  const page = await open("table out.bin --leaks");
  await page.clock.install();
  await page.fill("#search", "^(DUMPS|cach.)$");
  await page.waitForSelector("#matches >> text=2 matches");
  assert.deepEqual((await names(page)).sort(), ["cache", "dumps"]);
  await page.fill("#search", "((.*)*)*\\0");
  await page.clock.fastForward(60_000);
  assert.equal(await page.textContent("#matches"), "The pattern takes too long");
  await page.fill("#search", "dumps");
  assert.deepEqual(await names(page), ["dumps"]);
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

test("the stack is copied as plain text", async () => {
  const page = await open("flamegraph out.bin", {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await page.click("text=Copy stack");
  await page.waitForSelector("text=Copied");
  const text = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(text, /^iterencode {2}json\/encoder.py:5\n(.*\n){3}main {2}app.py:2\n$/);
});

test("a baseline adds a comparison that agrees with diff", async () => {
  const page = await open("flamegraph fixed.bin --baseline out.bin");
  assert.match(await page.textContent("#findings"), /leak grew in the baseline, and has stopped/);
  assert.equal(await valueOf(page, "#total"), -1_200_000);
  assert.equal((await names(page))[0], "iterencode");
  await page.click("#metric-peak");
  const change = exported("fixed.bin").total.value - exported("out.bin").total.value;
  assert.equal(await valueOf(page, "#total"), change);
});

test("markup in any name stays text on every tab", async () => {
  copyFileSync(join(folder, "hostile.bin"), join(folder, "<img>&.bin"));
  const page = await open("flamegraph <img>&.bin --baseline out.bin --split-threads");
  for (const tab of ["leaks", "flame", "functions", "compare", "info"]) {
    await page.click(`#tab-${tab}`);
    if (tab === "flame") await page.hover("#flame-canvas", { position: { x: 9, y: 55 } });
    assert.match(await page.innerText("main"), /<\/script><img src/);
    assert.equal(await page.locator("img").count(), 0);
  }
  assert.equal(await page.title(), "<img>&.bin · tracekit");
  assert.equal(await page.evaluate(() => window.hacked), undefined);
});

test("the page's policy forbids requests", async () => {
  const page = await open("flamegraph out.bin");
  page.removeAllListeners("console");
  const refused = await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        fetch("data:,").then(resolve, () => {});
      }),
  );
  assert.equal(refused, "connect-src");
});

test("source follows the policy, and a newer file is flagged", async () => {
  for (const flag of ["--no-source", "--confidential-files all"]) {
    const page = await open(`flamegraph out.bin ${flag}`);
    assert.equal(await page.locator(".source").count(), 0);
    assert.match(await page.textContent("footer"), /No source code/);
  }
  const source = join(folder, "app.py");
  chmodSync(source, 0o600);
  utimesSync(source, new Date(), new Date(Date.now() + 1e7));
  const page = await open("flamegraph out.bin");
  utimesSync(source, 0, 0);
  assert.match(await page.textContent("header"), /Source changed/);
  assert.match(await page.textContent("#panel"), /newer than the capture.*statement_7/);
});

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

test("a stack 30,000 deep is drawn to its end", async () => {
  const page = await open("flamegraph deep.bin");
  await page.evaluate(() => (document.getElementById("flame-scroller").scrollTop = 1e9));
  const { x, y, height } = await page.locator("#flame-scroller").boundingBox();
  await page.mouse.click(x + 20, y + height - 8);
  assert.equal(await picked(page), "bottom");
  await press(page, "v");
  assert.deepEqual(await heaviestPath(page, 2), ["bottom", "pong"]);
});

test("empty, killed and aggregated captures get what applies", async () => {
  const empty = await open("flamegraph empty.bin");
  assert.ok(await empty.isVisible("#flame-empty"));
  await press(empty, "1", "]", "3", "ArrowDown", "4");
  assert.match(await empty.innerText("#info"), /memray, version 11/);
  assert.match(await (await open("flamegraph killed.bin")).textContent("header"), /Incomplete/);
  copyFileSync(join(root, "tests/fixtures/memray/v13-aggregate.bin"), join(folder, "sums.bin"));
  const aggregated = await open("flamegraph sums.bin");
  assert.deepEqual(await aggregated.locator("[id^=metric-]").allTextContents(), [
    "Peak",
    "Left at the end",
  ]);
  assert.equal(await valueOf(aggregated, "#total"), exported("sums.bin").total.value);
});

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
