/** A metric, a range and a choice of threads give each row an amount, as in every other report. */

/** @import {Comparison, Metric, Range, Scope, Span} from "../types.js" */
/** @import {Model} from "./model.js" */
/** @import {Series} from "./payload.js" */

/**
 * By row. `values` is what gets drawn. `others` goes with it in captions: the count beside a size,
 * the size beside a count, or the baseline's amount beside a change.
 * @typedef {{values: Float64Array, others: Float64Array}} Amounts
 */

/**
 * @param {Series} series
 * @param {number} rowCount
 * @param {boolean} byCount
 * @param {(first: number, last: number) => boolean} [wanted] which runs to add up
 * @returns {Amounts}
 */
function sumRuns({ runs, entries }, rowCount, byCount, wanted = () => true) {
  const values = new Float64Array(rowCount);
  const counts = new Float64Array(rowCount);
  for (const run of runs) {
    if (!wanted(run.first, run.last)) continue;
    for (let at = run.start; at < run.end; at += 3) {
      values[entries[at]] += entries[at + 1];
      counts[entries[at]] += entries[at + 2];
    }
  }
  return byCount ? { values: counts, others: values } : { values, others: counts };
}

/**
 * @param {Model} model
 * @param {string} who "t" and a thread, "p" and a process, or anything else for all
 * @returns {{scope: Scope, isChosen: boolean[]}} the second is by thread
 */
export function resolveWho({ data }, who) {
  const number = Number(who.slice(1));
  const process = who[0] === "p" ? data.processes[number] : null;
  const thread = who[0] === "t" ? data.threads[number] : null;
  return {
    scope: process ?? data.all,
    isChosen: data.threads.map((each) =>
      thread ? each === thread : !process || each.process === number,
    ),
  };
}

/**
 * The earliest bucket of the range in which the heap is highest.
 * @param {number[]} heights
 * @param {Range} range
 */
export function highestBucket(heights, [first, last]) {
  let highest = first;
  for (let bucket = first; bucket <= last; bucket++)
    if (heights[bucket] > heights[highest]) highest = bucket;
  return highest;
}

/**
 * The series and the runs of it that add up to a range's amounts, by the metric's rule.
 * @param {Model} model
 * @param {Metric} metric
 * @param {Scope} scope
 * @param {Range} range
 * @returns {{span: Span | undefined, wanted: (first: number, last: number) => boolean}}
 */
function runsInRange(model, metric, scope, [from, to]) {
  const changes = metric.samples ?? scope.changes;
  switch (metric.rule) {
    case "sum":
      return { span: changes, wanted: (bucket) => bucket >= from && bucket <= to };
    case "level":
      return { span: changes, wanted: (bucket) => bucket <= to };
    case "peak": {
      const peak = highestBucket(scope.heights ?? [], [from, to]);
      return { span: scope.peaks, wanted: (bucket) => bucket <= peak };
    }
    case "survivors":
      return {
        span: model.data.lifetimes,
        wanted: (born, died) => born >= from && born <= to && died > to,
      };
  }
}

/**
 * @param {Model} model
 * @param {Metric} metric
 * @param {Range | null} range null for the whole run
 * @param {string} who
 * @param {boolean} byCount
 * @returns {Amounts}
 */
export function selectAmounts(model, metric, range, who, byCount) {
  const { scope, isChosen } = resolveWho(model, who);
  const { rowThreads } = model.forest;
  const { span, wanted } = range
    ? runsInRange(model, metric, scope, range)
    : { span: metric.total ?? scope.peak, wanted: undefined };
  const amounts = sumRuns(model.series(span), rowThreads.length, byCount, wanted);
  for (let row = 0; row < rowThreads.length; row++)
    if (isChosen[rowThreads[row]] === false) amounts.values[row] = amounts.others[row] = 0;
  return amounts;
}

/**
 * @param {Model} model
 * @param {Comparison} comparison
 * @param {number} rowCount
 * @param {boolean} byCount
 * @returns {Amounts}
 */
export function compareAmounts(model, comparison, rowCount, byCount) {
  const before = sumRuns(model.series(comparison.before), rowCount, byCount).values;
  const after = sumRuns(model.series(comparison.after), rowCount, byCount).values;
  return { values: after.map((value, row) => value - before[row]), others: before };
}

/**
 * @param {Amounts} amounts
 * @param {Uint8Array} [rows] which to add up; by default all
 */
export function sumAmounts({ values, others }, rows) {
  const sum = { value: 0, other: 0 };
  for (let row = 0; row < values.length; row++) {
    if (rows && !rows[row]) continue;
    sum.value += values[row];
    sum.other += others[row];
  }
  return sum;
}

/**
 * The row among those marked that holds most; -1 if none holds anything.
 * @param {{amounts: Amounts}} selection
 * @param {Uint8Array} rows
 */
export function heaviestRow({ amounts: { values } }, rows) {
  let heaviest = -1;
  for (let row = 0; row < rows.length; row++)
    if (rows[row] && Math.abs(values[row]) > Math.abs(values[heaviest] ?? 0)) heaviest = row;
  return heaviest;
}

/**
 * For each group of rows, a value in each bucket: what it held at the bucket's peak, its level, or
 * what was sampled in the bucket. Empty if the profile does not say.
 * @param {Model} model
 * @param {Metric} metric
 * @param {string} who
 * @param {(row: number) => number} groupOf negative leaves the row out
 * @returns {Map<number, Float64Array>}
 */
export function curves(model, metric, who, groupOf) {
  const { scope, isChosen } = resolveWho(model, who);
  const sampled = metric.timeline === "samples";
  const { runs, entries } = model.series(sampled ? metric.samples : scope.peaks);
  /** @type {Map<number, Float64Array>} */
  const found = new Map();
  const curveOfRow = Array.from(runs.length ? model.forest.rowThreads : [], (thread, row) => {
    const group = isChosen[thread] === false ? -1 : groupOf(row);
    if (group >= 0 && !found.has(group)) found.set(group, new Float64Array(runs.length));
    return found.get(group);
  });
  for (const run of runs) {
    for (let at = run.start; at < run.end; at += 3) {
      const curve = curveOfRow[entries[at]];
      if (curve) curve[run.first] += entries[at + 1];
    }
  }
  for (const curve of sampled && metric.rule === "sum" ? [] : found.values())
    for (let bucket = 1; bucket < curve.length; bucket++) curve[bucket] += curve[bucket - 1];
  return found;
}
