// Opens pages in one Chromium, which notes every request and error.

import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "../support/browser.js";
import { written } from "./pages.js";

const viewport = { width: 1280, height: 800 };
const browser = await launch();
const shared = await browser.newContext({ viewport });
const opened = [];
const faults = [];

afterEach(async () => {
  await Promise.all(opened.splice(0).map((page) => page.close()));
  assert.deepEqual(faults.splice(0), []);
});
after(() => browser.close());

/** `options` are those of a Playwright context. */
export async function visit(path, options) {
  const page = await (options ? browser.newPage({ viewport, ...options }) : shared.newPage());
  opened.push(page);
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => {
    if (!request.isNavigationRequest() && !request.url().startsWith("blob:"))
      faults.push(`requested ${request.url()}`);
  });
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector("#notice", { state: "hidden" });
  return Object.assign(page, { path });
}

/** Opens the page that the program writes when it is given these words. */
export const open = (words, options) => visit(written(words), options);
