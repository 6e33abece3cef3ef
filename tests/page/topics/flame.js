import assert from "node:assert/strict";
import { test } from "node:test";
import {
  clickBar,
  crumbs,
  follow,
  heaviestPath,
  picked,
  pointAt,
  press,
  valueOf,
} from "../controls.js";
import { exported } from "../pages.js";
import { open } from "../report.js";

test("folds hide frames until they are opened, and inverting begins at the innermost", async () => {
  const page = await open("flamegraph out.bin --leaks");
  assert.deepEqual(await heaviestPath(page, 4), ["main", "leak", "dumps", "2 frames in json"]);
  await press(page, "Enter");
  assert.equal(await picked(page), "encode");
  assert.deepEqual(await heaviestPath(page, 1), ["iterencode"]);
  await press(page, "Escape", "ArrowDown", "ArrowRight", "ArrowRight");
  assert.deepEqual(await heaviestPath(page, 1), ["walk ×51"]);
  await press(page, "ArrowRight");
  assert.equal(await picked(page), "(imports)");
  assert.equal(await valueOf(page, "#picked"), 70_000);
  await page.click("text=Show everything");
  await press(page, "v");
  assert.deepEqual(await heaviestPath(page, 4), ["iterencode", "encode", "dumps", "leak"]);
  assert.equal(await valueOf(page, "#picked"), 1_200_000);
  await page.selectOption("#who", "split");
  assert.deepEqual(await heaviestPath(page, 2), ["thread 0x1", "iterencode"]);
});

test("a double click zooms, the fragment keeps it, and Back and Escape undo it", async () => {
  const page = await open("flamegraph out.bin --metric peak");
  await page.dblclick("#flame-canvas", { position: { x: 50, y: 55 } });
  assert.deepEqual(await crumbs(page), ["all", "serve", "spike"]);
  await page.reload();
  await page.waitForSelector("#crumbs li");
  await press(page, "Escape");
  assert.deepEqual(await crumbs(page), ["all", "serve"]);
  await page.goBack();
  assert.deepEqual(await crumbs(page), ["all", "serve", "spike"]);
  await follow(page, "tab=nope&metric=constructor&range=9.-4&zoom=x.y&who=t99&sort=-");
  assert.equal(await valueOf(page, "#total"), exported("out.bin").total.value);
});

test("a stack 30,000 deep is drawn to its end", async () => {
  const page = await open("flamegraph deep.bin --metric peak");
  await page.evaluate(() => (document.getElementById("flame-scroller").scrollTop = 1e9));
  const { x, y, height } = await page.locator("#flame-scroller").boundingBox();
  await page.mouse.click(x + 20, y + height - 8);
  assert.equal(await picked(page), "bottom");
  await press(page, "v");
  assert.deepEqual(await heaviestPath(page, 2), ["bottom", "pong"]);
});

test("folding imports takes nothing from the line that imports", async () => {
  const page = await open("flamegraph crowded.bin --leaks");
  for (const imports of [true, false]) {
    await follow(page, `imports=${imports}`);
    await page.fill("#search", "source:statement_1(");
    await press(page, "Enter");
    assert.equal(await picked(page), "main");
    assert.equal(await valueOf(page, "#picked"), 600_000);
  }
});

test("a fold counts the frames of a stack, and only those in the selection", async () => {
  const page = await open("flamegraph crowded.bin --leaks");
  await page.fill("#search", "dumps");
  await press(page, "Enter", "Escape");
  assert.deepEqual(await heaviestPath(page, 1), ["up to 2 frames in json"]);
});

test("the header's share of the peak is told apart from its bar's", async () => {
  const page = await open("flamegraph crowded.bin --to 100ms");
  const [, share] = (await page.textContent("#findings")).match(/load app.py:3 answers for (\d+%)/);
  await page.click("#findings >> text=load");
  assert.equal(await valueOf(page, "#picked"), 4_800_000);
  assert.ok((await page.textContent("#line-share")).includes(`answers for 4.0 MB (${share})`));
});

test("the smaller bars open, as often as it takes to reach the last", async () => {
  const page = await open("flamegraph crowded.bin --leaks");
  await clickBar(page, 0.97, 1);
  assert.deepEqual(await crumbs(page), ["all", "1,000 smaller"]);
  await clickBar(page, 0.01, 1);
  assert.equal(await picked(page), "tiny0");
  await clickBar(page, 0.999, 1);
  assert.match((await crumbs(page))[1], /^9\d\d smaller$/);
  await press(page, "Escape");
  assert.deepEqual(await crumbs(page), []);
});

test("the zoom and the selection outlast every fold", async () => {
  const page = await open("flamegraph out.bin --leaks");
  await press(page, "f");
  await heaviestPath(page, 5);
  await press(page, "Enter");
  const zoom = ["all", "…", "leak", "dumps", "encode", "iterencode"];
  assert.deepEqual(await crumbs(page), zoom);
  await press(page, "f");
  assert.equal((await crumbs(page)).at(-1), "2 frames in json");
  await press(page, "f", "i", "r");
  assert.equal((await crumbs(page)).at(-1), "encode");
  assert.equal(await picked(page), "encode");
});

test("keys reach the graph after the toolbar or the timeline was used", async () => {
  const page = await open("flamegraph out.bin --leaks");
  await page.focus("#who");
  await page.selectOption("#who", "split");
  assert.deepEqual(await heaviestPath(page, 1), ["thread 0x1"]);
  await page.focus("#who");
  await press(page, "c");
  assert.equal(await page.getAttribute("#by-count", "aria-pressed"), "true");
  await page.mouse.click(...(await pointAt(page, 20)));
  await press(page, "ArrowRight");
  assert.equal(await picked(page), "thread 0x2 (worker)");
});

test("the colours have a key", async () => {
  const page = await open("flamegraph out.bin --leaks");
  const key = () => page.locator("#colour-key .key").allTextContents();
  assert.deepEqual(await key(), ["growing", "your code", "standard library"]);
  await page.click("#metric-growth");
  assert.deepEqual(await key(), ["grew", "shrank"]);
});
