import assert from "node:assert/strict";
import { test } from "node:test";
import { crumbs, follow, heaviestPath, picked, press, valueOf } from "../controls.js";
import { exported } from "../pages.js";
import { open } from "../report.js";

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

test("a stack 30,000 deep is drawn to its end", async () => {
  const page = await open("flamegraph deep.bin");
  await page.evaluate(() => (document.getElementById("flame-scroller").scrollTop = 1e9));
  const { x, y, height } = await page.locator("#flame-scroller").boundingBox();
  await page.mouse.click(x + 20, y + height - 8);
  assert.equal(await picked(page), "bottom");
  await press(page, "v");
  assert.deepEqual(await heaviestPath(page, 2), ["bottom", "pong"]);
});
