/** A metric, a range and a choice of threads give each row an amount, as in every other report. */

/** @import {ComparedRun, ComparedSeries, Comparison, Metric, Range, Scope, Span} from "../types.js" */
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
 * @param {string} who "t", "p" or "f" and a thread, process or finding; anything else for all
 * @returns {{scope: Scope, hasRow: (row: number) => boolean}}
 */
export function resolveWho({ data, forest, findings, rowFindings }, who) {
  const number = Number(who.slice(1));
  const process = who[0] === "p" ? data.processes[number] : null;
  const thread = who[0] === "t" ? data.threads[number] : null;
  if (who[0] === "f" && findings[number])
    return { scope: data.all, hasRow: (row) => rowFindings[row] === number };
  const isChosen = data.threads.map((each) =>
    thread ? each === thread : !process || each.process === number,
  );
  return {
    scope: process ?? data.all,
    hasRow: (row) => isChosen[forest.rowThreads[row]] !== false,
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
 * @param {Metric} metric
 * @param {{samples?: Span, changes?: Span, peaks?: Span, heights?: number[], lifetimes?: Span}} run
 * @param {Range} range
 * @returns {{span: Span | undefined, wanted: (first: number, last: number) => boolean}}
 */
function runsInRange(metric, run, [from, to]) {
  const changes = run.samples ?? run.changes;
  switch (metric.rule) {
    case "sum":
      return { span: changes, wanted: (bucket) => bucket >= from && bucket <= to };
    case "level":
      return { span: changes, wanted: (bucket) => bucket <= to };
    case "peak": {
      const peak = highestBucket(run.heights ?? [], [from, to]);
      return { span: run.peaks, wanted: (bucket) => bucket <= peak };
    }
    case "survivors":
      return {
        span: run.lifetimes,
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
  const { scope, hasRow } = resolveWho(model, who);
  const { rowThreads } = model.forest;
  const { span, wanted } = range
    ? runsInRange(
        metric,
        { ...scope, samples: metric.samples, lifetimes: model.data.lifetimes },
        range,
      )
    : { span: metric.total ?? scope.peak, wanted: undefined };
  const amounts = sumRuns(model.series(span), rowThreads.length, byCount, wanted);
  for (let row = 0; row < rowThreads.length; row++)
    if (!hasRow(row)) amounts.values[row] = amounts.others[row] = 0;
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
 * The baseline's buckets that cover the times of a range of the later run's; null if it had ended.
 * @param {ComparedSeries} series
 * @param {Range | null} range null for the whole of each run
 * @returns {Range | null}
 */
export function baselineRange({ before, after }, range) {
  const end = before.endsNs.length - 1;
  if (!range) return [0, end];
  const [fromNs, toNs] = [after.endsNs[range[0] - 1] ?? -1, after.endsNs[range[1]]];
  const first = before.endsNs.findIndex((ns) => ns > fromNs);
  const last = before.endsNs.findIndex((ns) => ns >= toNs);
  return first < 0 ? null : [first, last < 0 ? end : Math.max(first, last)];
}

/**
 * Like compareAmounts(), over the same times of both runs.
 * @param {Model} model
 * @param {ComparedSeries} series
 * @param {{metric: Metric, range: Range | null, byCount: boolean}} selection
 * @param {number} stackCount
 * @returns {Amounts}
 */
export function compareRanges(model, series, { metric, range, byCount }, stackCount) {
  /** @type {(run: ComparedRun, buckets: Range | null) => Float64Array} */
  const amountsOf = (run, buckets) => {
    if (!buckets) return new Float64Array(stackCount);
    const { span, wanted } = runsInRange(
      metric,
      { ...run, samples: run.samples[metric.name] },
      buckets,
    );
    const { values } = sumRuns(model.series(span), 2 * stackCount, byCount, wanted);
    const suppressed = (/** @type {number} */ stack) =>
      metric.unfreed ? 0 : values[stackCount + stack];
    return values.slice(0, stackCount).map((value, stack) => value + suppressed(stack));
  };
  const before = amountsOf(series.before, baselineRange(series, range));
  const after = amountsOf(series.after, range ?? [0, series.after.endsNs.length - 1]);
  return { values: after.map((value, row) => value - before[row]), others: before };
}

/**
 * What each line of the user's code answers for, by its frame.
 * @param {Model} model
 * @param {Amounts} amounts
 */
export function sumByOwner({ forest, frames }, { values, others }) {
  const sums = { values: new Float64Array(frames.length), others: new Float64Array(frames.length) };
  forest.rowOwners.forEach((owner, row) => {
    sums.values[owner] += values[row];
    sums.others[owner] += others[row];
  });
  return sums;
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
  const { scope, hasRow } = resolveWho(model, who);
  const sampled = metric.timeline === "samples";
  const { runs, entries } = model.series(sampled ? metric.samples : scope.peaks);
  /** @type {Map<number, Float64Array>} */
  const found = new Map();
  const curveOfRow = Array.from(runs.length ? model.forest.rowThreads : [], (_, row) => {
    const group = hasRow(row) ? groupOf(row) : -1;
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
