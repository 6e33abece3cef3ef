import assert from "node:assert/strict";
import { test } from "node:test";
import { follow, picked, press } from "../controls.js";
import { open } from "../report.js";

test("the stack is copied as plain text", async () => {
  const page = await open("flamegraph out.bin", {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await page.click("text=Copy stack");
  await page.waitForSelector("text=Copied");
  const text = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(text, /^iterencode {2}json\/encoder.py:5\n(.*\n){3}main {2}app.py:2\n$/);
});

test("the selected row or bar is in the URL", async () => {
  const page = await open("flamegraph out.bin");
  for (const tab of ["leaks", "flame", "functions"]) {
    await page.click(`#tab-${tab}`);
    await press(page, "ArrowDown", "ArrowDown");
    const before = await page.textContent("#panel");
    assert.match(page.url(), /pick=/);
    await page.reload();
    await page.waitForSelector("#panel h2");
    assert.equal(await page.textContent("#panel"), before);
  }
  await follow(page, "tab=functions&pick=func.99999");
  assert.equal(await picked(page), "spike");
});
