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

test("callers show their file, and the rest of them open", async () => {
  const page = await open("table crowded.bin --leaks");
  await page.fill("#search", "shared");
  await page.click("#callers >> text=8 more");
  const callers = await page.locator("#callers .link").allTextContents();
  assert.deepEqual(
    callers,
    Array.from({ length: 12 }, (_, i) => `caller${i} app.py`),
  );
});

test("a long C++ name keeps its end, and overloads are told apart", async () => {
  const page = await open("table crowded.bin --leaks");
  await page.fill("#search", "very::");
  const shown = await page.$$eval("td.name b bdi", (all) =>
    all.map((text) => {
      const [whole, room] = [text, text.parentElement].map((each) => each.getBoundingClientRect());
      return whole.left < room.left && whole.right <= room.right + 1;
    }),
  );
  assert.deepEqual(shown, [true, true, true]);
  assert.equal(new Set(await page.locator("td.name").allTextContents()).size, 3);

  await page.evaluate(() => {
    window.written = [];
    CanvasRenderingContext2D.prototype.fillText = (text) => window.written.push(text);
  });
  await page.click("#tab-flame");
  await press(page, "n", "ArrowUp", "Enter");
  assert.ok(await page.evaluate(() => window.written.some((text) => /^….*::erase$/.test(text))));
});
