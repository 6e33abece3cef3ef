import assert from "node:assert/strict";
import { test } from "node:test";
import { drag, follow, isInWindow, names, picked, press, textsOf, valueOf } from "../controls.js";
import { exported, run } from "../pages.js";
import { open } from "../report.js";

const laptop = { viewport: { width: 1366, height: 650 } };
const plain = (text) => text.replace(/\s+/g, " ").replaceAll("→", "->").trim();

test("it opens on the first finding, with every row of the text's card in view", async () => {
  const page = await open("flamegraph audit.bin", laptop);
  const text = plain(run("leaks audit.bin").toString());
  const card = plain(await page.innerText(".finding dl"));
  assert.match(
    card,
    /^held by app.AUDIT\[\*\] .* kept at keep \S+:20 statement_20\(\) made at make \S+:10 statement_10\(\)/,
  );
  assert.ok(text.includes(card), `${card}\nis not in\n${text}`);
  assert.ok(text.includes(await page.textContent(".finding .figures")));
  for (const part of [".finding dl", ".finding canvas", ".finding .graphs"])
    assert.ok(await isInWindow(page, part), part);
  assert.match(await page.textContent("#findings"), /make app.py:10 grows .* held by app.AUDIT/);
  await page.click(".finding >> text=keep");
  assert.equal(await page.textContent(".source .here"), "20statement_20()");
});

test("a click leads to a finding's stacks alone, though its line makes another leak too", async () => {
  const words = "audit.bin --hide main|relay"; // so that the stacks of both look alike
  const page = await open(`flamegraph ${words}`);
  const { findings } = JSON.parse(run(`leaks --json ${words}`));
  assert.deepEqual(
    findings.map(({ allocated_at }) => allocated_at[0].line),
    [10, 10],
  );
  for (const [rank, { bytes }] of findings.entries()) {
    await press(page, "1");
    await page.locator("text=its stacks").nth(rank).click();
    assert.equal(await valueOf(page, "#total"), bytes);
    assert.equal(await picked(page), "make");
  }
  await page.click("text=Show all stacks");
  assert.equal(await valueOf(page, "#total"), exported("audit.bin --leaks").total.value);
});

test("a click leads to its holder, and a range before any census says so", async () => {
  const page = await open("flamegraph audit.bin");
  await page.click("text=its holders");
  assert.equal(await valueOf(page, "#total"), exported("audit.bin --metric held").total.value);
  assert.equal(await valueOf(page, "#picked"), 1_200_000);
  assert.match(await page.textContent("#panel .place"), /app.AUDIT/);
  await follow(page, "tab=flame&metric=held&range=1.4");
  await page.waitForSelector("#no-census");
  assert.match(await page.innerText("#caption"), /No census had been taken.*first is at 1\d0 ms/);
  assert.doesNotMatch(await page.innerText("main"), /\b0 B/);
});

test("a leak that is freed at exit is shown as it was before that", async () => {
  const page = await open("flamegraph tidy.bin");
  assert.match(await page.textContent(".figures"), /freed at exit/);
  await page.click("text=its stacks");
  assert.ok((await valueOf(page, "#total")) >= 1_190_000);
  await page.goBack();
  await page.click("text=its holders");
  assert.equal(await valueOf(page, "#picked"), 800_000);
});

test("lost blocks are listed by their line, with its source", async () => {
  const page = await open("flamegraph audit.bin");
  assert.match(await page.textContent("#findings"), /12.0 kB was lost/);
  assert.match(
    await page.textContent("#lost"),
    /12.0 kB in 120 blocks from drop \S+:25 statement_25/,
  );
});

test("Leaks follows a range, and says that its verdicts are of the whole run", async () => {
  const page = await open("flamegraph out.bin");
  await drag(page, 10, 25);
  assert.equal(await page.textContent("[role=tab][aria-selected=true]"), "Leaks");
  assert.equal(await page.textContent(".finding .net"), "+320.0 kB");
  assert.deepEqual((await textsOf(page, "tbody tr:first-child .number")).slice(0, 2), [
    "+320.0 kB",
    "320.0 kB",
  ]);
  assert.ok(!(await names(page)).includes("spike"));
  assert.match(await page.textContent("#caption"), /from 100 ms to 260 ms.*of the whole run/);
});

test("search in Leaks finds a line by its stacks and its source, and a finding by its holder", async () => {
  const page = await open("flamegraph out.bin");
  for (const [query, found] of [
    ["iterencode", ["leak"]],
    ["statement_15", ["spike"]],
  ]) {
    await page.fill("#search", query);
    assert.deepEqual(await names(page), found);
    assert.equal(await picked(page), found[0]);
    assert.equal(await page.textContent("#matches"), "1 line");
  }
  const audit = await open("flamegraph audit.bin");
  await audit.fill("#search", "queue");
  assert.deepEqual(await textsOf(audit, ".finding .holder"), ["app.QUEUE[*]"]);
});
