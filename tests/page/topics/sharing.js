import assert from "node:assert/strict";
import { chmodSync, copyFileSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { folder, write, written } from "../pages.js";
import { open, visit } from "../report.js";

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
  const page = await open("flamegraph out.bin", {});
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
  const page = await visit(write("flamegraph out.bin"));
  utimesSync(source, 0, 0);
  assert.match(await page.textContent("header"), /Source changed/);
  assert.match(await page.textContent("#panel"), /newer than the capture.*statement_7/);
});

test("--no-source leaves out code that was given on the command line", async () => {
  const dataOf = (words) => {
    const [, first] = readFileSync(written(words), "utf8").match(/octet-stream">([^\s<]+)/);
    return inflateSync(Buffer.from(first, "base64")).toString();
  };
  assert.match(dataOf("flamegraph crowded.bin"), /secret/);
  assert.doesNotMatch(dataOf("flamegraph crowded.bin --no-source"), /secret|private|hidden/);
  const page = await open("flamegraph crowded.bin --no-source");
  await page.click("#tab-info");
  assert.match(await page.textContent("#info"), /python \(its arguments are left out/);
});
