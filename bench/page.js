/** page.js PAGE: prints, as JSON, how many milliseconds a page takes to draw and to respond. */

import { pathToFileURL } from "node:url";
import { launch } from "../tests/support/browser.js";

/** @type {(times: number[]) => number} */
const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

/**
 * Runs in the page: the time from a key until the frame that shows its result has been painted.
 * @param {string} key
 * @returns {Promise<number>}
 */
function timeKey(key) {
  return new Promise((resolve) =>
    requestAnimationFrame(() => {
      const start = performance.now();
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
      setTimeout(() => resolve(performance.now() - start));
    }),
  );
}

const browser = await launch();
/** @type {Record<string, number[]>} */
const times = { first: [], zoom: [], range: [] };
for (let run = 0; run < 5; run++) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.goto(`${pathToFileURL(process.argv[2])}#tab=flame&libraries=false`);
  await page.waitForSelector("#total");
  times.first.push(
    await page.evaluate(() => new Promise((done) => setTimeout(() => done(performance.now())))),
  );
  for (let step = 0; step < 3; step++) {
    await page.evaluate(timeKey, "ArrowDown");
    times.zoom.push(await page.evaluate(timeKey, "Enter"));
  }
  for (const key of "[[[{{{") times.range.push(await page.evaluate(timeKey, key));
  await page.close();
}
await browser.close();
console.log(
  JSON.stringify(
    Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)])),
  ),
);
