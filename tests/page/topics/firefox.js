// The main paths of the other topics, in Firefox.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchFirefox } from "../../support/firefox.js";
import {
  clickBar,
  crumbs,
  drag,
  heaviestPath,
  isInWindow,
  names,
  picked,
  pointAt,
  press,
  textOf,
  valueOf,
} from "../controls.js";
import { exported, written } from "../pages.js";

describe("in Firefox", () => {
  const faults = [];
  let browser, page;

  before(async () => {
    browser = await launchFirefox();
    [page] = await browser.pages();
    page.on("pageerror", (error) => faults.push(error.message));
    await page.setViewport({ width: 1366, height: 650 });
  });
  after(async () => {
    await browser?.close();
    assert.deepEqual(faults, []);
  });

  async function open(words) {
    await page.goto(pathToFileURL(written(words)).href);
    await page.waitForSelector("#app:not([hidden])");
  }

  test("every tab is drawn, and markup stays text", async () => {
    await open("flamegraph hostile.bin --baseline out.bin");
    for (const key of "123456") {
      await press(page, key);
      assert.match(await page.$eval("main", (main) => main.innerText), /<\/script><img src/);
    }
    assert.equal(await page.$("img"), null);
  });

  test("the timeline's clicks and drags give the export's totals", async () => {
    await open("flamegraph out.bin --metric peak");
    await drag(page, 10, 25);
    assert.equal(await valueOf(page, "#total"), exported("out.bin --snapshots 10:25").total.value);
    await page.mouse.click(...(await pointAt(page, 31)));
    assert.equal(await valueOf(page, "#total"), exported("out.bin --snapshots 31:31").total.value);
    assert.equal(await picked(page), "spike");
    assert.ok(await isInWindow(page, "#callers"));
  });

  test("bars are selected, unfolded and zoomed, and a reload keeps that", async () => {
    await open("flamegraph out.bin --leaks");
    await clickBar(page, 0.1, 1);
    assert.deepEqual(await heaviestPath(page, 3), ["leak", "dumps", "2 frames in json"]);
    await press(page, "Enter", "Enter");
    await page.reload();
    await page.waitForSelector("#crumbs li");
    assert.deepEqual(await crumbs(page), ["all", "main", "leak", "dumps", "encode"]);
    assert.equal(await picked(page), "encode");
  });

  test("a regular expression is searched for in a worker, and stepped through", async () => {
    await open("table out.bin --leaks");
    await page.type("#search", "^(dumps|cach.)$");
    await page.waitForFunction(() => /^2 f/.test(document.getElementById("matches").textContent));
    assert.deepEqual(await names(page), ["cache", "dumps"]);
    await press(page, "Enter", "Enter");
    assert.equal(await picked(page), "dumps");
    assert.match(await textOf(page, "#callers"), /^leak app.py1.2 MB$/);
  });
});
