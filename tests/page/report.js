// Opens pages in one Chromium, which notes every request and error.

import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "../support/browser.js";
import { written } from "./pages.js";

const viewport = { width: 1280, height: 800 };
const browser = await launch();
/** A new tab is a new process, so tests hand the usual ones on. */
const idle = [];
const releases = [];
const faults = [];

afterEach(async () => {
  await Promise.all(releases.splice(0).map((release) => release()));
  assert.deepEqual(faults.splice(0), []);
});
after(() => browser.close());

async function newTab(options) {
  const page = await browser.newPage({ viewport, ...options });
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => {
    if (!request.isNavigationRequest() && !request.url().startsWith("blob:"))
      faults.push(`requested ${request.url()}`);
  });
  return page;
}

/** `options` are those of a Playwright context. Any, even {}, give a tab that no other test gets. */
export async function visit(path, options) {
  const page = (!options && idle.pop()) || (await newTab(options));
  releases.push(() => (options ? page.close() : idle.push(page)));
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector("#notice", { state: "hidden" });
  return Object.assign(page, { path });
}

/** Opens the page that the program writes when it is given these words. */
export const open = (words, options) => visit(written(words), options);
