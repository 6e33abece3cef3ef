/** Actions that more than one control can take. */

import { curves, heaviestRow, highestBucket, sumAmounts } from "./data/amounts.js";
import { rowsThrough } from "./data/model.js";
import { holderOf } from "./data/sites.js";
import { causeOf } from "./data/spikes.js";
import { Kind, kindOf, numberOf } from "./flame/folding.js";
import { splitNumbers } from "./state.js";

/** @import {Bar} from "./flame/bars.js" */
/** @import {Session} from "./session.js" */
/** @import {Metric, Range} from "./types.js" */

/**
 * Whether the timeline can select anything.
 * @param {Session} session
 */
export const hasRanges = ({ model }) =>
  model.durationNs > 0 &&
  model.data.buckets.length > 1 &&
  model.data.metrics.some((metric) => metric.timeline !== "none");

/**
 * Shows the metric that the reader has chosen, over a range.
 * @param {Session} session
 * @param {Range} range
 * @param {boolean} [isUndoable]
 * @param {Metric} [metric] another one
 */
export function selectTime(session, range, isUndoable = true, metric = session.metric) {
  const { model, state } = session;
  const timed = [metric, ...model.data.metrics].find(({ timeline }) => timeline !== "none");
  const tab = state.tab === "info" || !session.followsRange ? "flame" : state.tab;
  const name = session.listsLines ? state.metric : (timed ?? metric).name;
  session.set({ tab, metric: name, range: range.join(".") }, { isUndoable });
}

/**
 * Shows one bucket as the timeline draws it: the heap at its highest, or the bucket's samples. On a
 * spike, selects the line that made it.
 * @param {Session} session
 * @param {number} bucket
 * @param {number} [owner] a line to select instead
 */
export function selectBucket(session, bucket, owner) {
  const { model, metric } = session;
  const drawn = metric.timeline === "samples" ? metric : model.peakMetric;
  const leavesLeaks = session.state.tab === "leaks"; /* an instant has no growth */
  if (leavesLeaks) session.set({ tab: "flame" });
  selectTime(session, [bucket, bucket], !leavesLeaks, drawn);
  const spike = session.spikes.find((each) => each.bucket === bucket);
  const frame = owner ?? (spike && causeOf(model, session.who, spike));
  if (!frame || session.comparison) return;
  if (session.listsLines) session.select({ site: frame });
  else if (session.state.tab === "functions") session.select({ func: model.functionOf[frame] });
  else selectHeaviest(session, rowsOwnedBy(session, frame), model.functionOf[frame]);
}

/** @param {Session} session */
export function nextSpike(session) {
  const after = session.range?.[1] ?? -1;
  const spike = session.spikes.find(({ bucket }) => bucket > after) ?? session.spikes[0];
  if (spike) selectBucket(session, spike.bucket);
}

/**
 * Moves the range by some buckets, or only its end. With none, begins at the peak.
 * @param {Session} session
 * @param {number} buckets
 * @param {boolean} resizes
 */
export function moveTime(session, buckets, resizes) {
  const end = session.model.data.buckets.length - 1;
  const peak = highestBucket(session.heights, [0, end]);
  const [first, last] = session.range ?? [peak, peak];
  const shift = Math.min(Math.max(buckets, -first), end - last);
  /** @type {Range} */
  let range = [first + shift, last + shift];
  if (resizes)
    range = last + buckets < first ? [first + shift, last] : [first, Math.min(last + buckets, end)];
  if (resizes || session.range) selectTime(session, range, !session.range);
  else selectBucket(session, range[0]);
}

/**
 * Unfolds a bar that hides something; gives false if it hides nothing.
 * @param {Session} session
 * @param {Bar} bar
 */
export function unfold(session, bar) {
  const opened = [...splitNumbers(session.state.opened), numberOf(bar.key)].join(".");
  const how = { pick: { keys: bar.keys } };
  if (kindOf(bar.key) === Kind.IMPORTS) session.set({ imports: false }, how);
  else if (bar.isFold) session.set({ opened }, how);
  else return false;
  return true;
}

/**
 * @param {Session} session
 * @param {Bar} bar
 */
export function zoomTo(session, bar) {
  const { keys } = bar;
  session.set(
    { zoom: keys.join("."), skipped: "" },
    { pick: session.bar ? session.pick : { keys } },
  );
}

/**
 * Zooms to a bar's smaller children.
 * @param {Session} session
 * @param {Bar} bar
 * @param {Bar} first the heaviest of them
 * @param {Parameters<Session["set"]>[1]} [how]
 */
export function openPool(session, bar, first, how) {
  session.set({ zoom: bar.keys.join("."), skipped: String(bar.children.indexOf(first)) }, how);
}

/**
 * Selects a function's bar in the heaviest of the rows, and zooms out if that is not in view.
 * @param {Session} session
 * @param {Uint8Array} rows
 * @param {number} func
 */
function selectHeaviest(session, rows, func) {
  const row = heaviestRow(session, rows);
  if (row < 0) return;
  const { path } = session.graph.barOfRow(row);
  const hasFunction = (/** @type {Bar} */ { content }) =>
    content.frames.some((frame) => session.model.functionOf[frame] === func);
  const { keys } = path.findLast(hasFunction) ?? path.at(-1) ?? session.graph.root;
  const zoom = path.includes(session.zoomed) ? session.state.zoom : "";
  session.set({ zoom, skipped: "" }, { isUndoable: false, pick: { keys } });
}

/**
 * Goes to the flame graph, and selects a function's bar in the heaviest of the rows.
 * @param {Session} session
 * @param {Uint8Array} rows
 * @param {number} func
 * @param {string} [metric]
 */
export function showInFlame(session, rows, func, metric = session.metric.name) {
  const tab = session.state.tab === "compare" ? "compare" : "flame";
  session.set({ tab, metric, who: session.who, range: session.range?.join(".") ?? "", zoom: "" });
  selectHeaviest(session, rows, func);
}

/**
 * Goes to the flame graph of a finding's stacks alone.
 * @param {Session} session
 * @param {number} rank
 */
export function showStacks(session, rank) {
  const { model } = session;
  const rows = Uint8Array.from(model.rowFindings, (each) => Number(each === rank));
  const who = `f${rank}`;
  const metric = model.data.leaks?.metric;
  session.set({ tab: "flame", metric, who, count: false, zoom: "" }, { pick: null });
  if (!session.range) goToMost(session, rows, model.peakMetric);
  selectHeaviest(session, rows, model.functionOf[model.findings[rank].frame]);
}

/**
 * Goes to the flame graph of what holds memory, and selects a finding's holder.
 * @param {Session} session
 * @param {number} rank
 */
export function showHolders(session, rank) {
  const { model, who } = session;
  const step = holderOf(model.findings[rank])?.frame ?? 0;
  const held = model.data.metrics.find(({ byPath }) => byPath);
  const rows = rowsThrough(model.forest, (frame) => frame === step);
  session.set({ tab: "flame", metric: held?.name, who, count: false, zoom: "" }, { pick: null });
  if (!session.range) goToMost(session, rows, held);
  selectHeaviest(session, rows, model.functionOf[step]);
}

/**
 * If the rows were freed before the end, as at exit, goes back to when they held most.
 * @param {Session} session
 * @param {Uint8Array} rows
 * @param {Metric | undefined} metric one that says what was held at a time
 */
function goToMost(session, rows, metric) {
  const { model, who, amounts } = session;
  const curve = metric && curves(model, metric, who, (row) => rows[row] - 1).get(0);
  const most = Math.max(...(curve ?? [0]));
  if (!curve || sumAmounts(amounts, rows).value >= most / 2) return;
  const bucket = curve.lastIndexOf(most);
  selectTime(session, [bucket, bucket], false, metric);
}

/**
 * The rows that a line of the leak report answers for.
 * @param {Session} session
 * @param {number} frame
 */
export const rowsOwnedBy = ({ model: { forest } }, frame) =>
  Uint8Array.from(forest.rowOwners, (owner) => (owner === frame ? 1 : 0));

/**
 * The rows whose stack has the function.
 * @param {Session} session
 * @param {number} func
 */
export function rowsOfFunction(session, func) {
  const { forest, model } = session;
  return session.keep("function rows", [forest, func], () =>
    rowsThrough(forest, (frame) => model.functionOf[frame] === func),
  );
}
