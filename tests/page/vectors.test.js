// The page's side of tests/vectors.json. It needs neither a browser nor the program.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { selectAmounts } from "../../templates/data/amounts.js";
import { findPattern, findText } from "../../templates/data/pattern.js";
import { counted, formatChange, formatIn, formatShare } from "../../templates/format.js";

const vectors = JSON.parse(readFileSync(new URL("../vectors.json", import.meta.url), "utf8"));
const chosen = (found) => vectors.texts.filter((_, i) => found[i]);

test("values, changes, counts and shares are written as the C writes them", () => {
  for (const [unit, value, text] of vectors.values) assert.equal(formatIn(unit, value), text);
  for (const [units, text] of vectors.units)
    for (const unit of units) assert.equal(formatIn(unit, 2), text, unit);
  for (const [unit, value, text] of vectors.changes) assert.equal(formatChange(unit, value), text);
  for (const [noun, count, text] of vectors.counted) assert.equal(counted(count, noun), text);
  for (const [part, whole, text] of vectors.shares) assert.equal(formatShare(part, whole), text);
});

/** A series from [first bucket, last bucket, row, value, count], with a run for each. */
const seriesOf = (list) => ({
  runs: list.map(([first, last], i) => ({ first, last, start: 3 * i, end: 3 * i + 3 })),
  entries: list.flatMap((item) => item.slice(2)),
});

/** What a page holds for the ticks, with a bucket for each and a row for each site. */
function modelOf(ticks) {
  const [changes, peaks, heights, blocks] = [[], [], [], []];
  let heap = 0;
  let pending = [];
  ticks.forEach((events, tick) => {
    heights[tick] = -1;
    for (const [kind, id, site, bytes] of events) {
      const sign = kind === "free" ? -1 : 1;
      const block = (blocks[id] ??= { born: tick, died: ticks.length, site, bytes });
      if (kind === "free") block.died = tick;
      const change = [block.site, sign * block.bytes, sign];
      changes.push([tick, tick, ...change]);
      pending.push(change);
      heap += sign * block.bytes;
      if (heap <= heights[tick]) continue;
      heights[tick] = heap;
      peaks.push(...pending.map((each) => [tick, tick, ...each]));
      pending = [];
    }
  });
  const lifetimes = Object.values(blocks).map(({ born, died, site, bytes }) => [
    born,
    died,
    site,
    bytes,
    1,
  ]);
  return {
    data: { all: { changes, peaks, heights }, lifetimes, threads: [{}], processes: [] },
    forest: { rowThreads: [0, 0, 0] },
    series: seriesOf,
  };
}

test("each rule gives a range the amounts that the C gives it", () => {
  const model = modelOf(vectors.ticks);
  for (const [rule, first, last, ...expected] of vectors.ranges) {
    const { values, others } = selectAmounts(model, { rule }, [first, last], "", false);
    assert.deepEqual([[...values], [...others]], expected, `${rule} of ${first} to ${last}`);
  }
});

test("a regular expression matches what it does on the command line", () => {
  for (const [pattern, expected] of vectors.patterns)
    assert.deepEqual(chosen(findPattern(pattern, vectors.texts)), expected, pattern);
  for (const pattern of vectors.malformed)
    assert.deepEqual(chosen(findPattern(pattern, vectors.texts)), [], pattern);
});

test("a search finds plain text first, as in the terminal", () => {
  for (const [typed, expected] of vectors.searches) {
    const query = typed.trim();
    const found = findText(query, vectors.texts) ?? findPattern(query, vectors.texts);
    assert.deepEqual(chosen(found), expected, query);
  }
});
