/** Actions that more than one control can take. */

import { highestBucket, resolveWho } from "./data/amounts.js";
import { rowsThrough } from "./data/model.js";
import { Kind, kindOf, numberOf } from "./flame/folding.js";
import { splitNumbers } from "./state.js";

/** @import {Bar} from "./flame/bars.js" */
/** @import {Session} from "./session.js" */
/** @import {Range} from "./types.js" */

/**
 * Whether the timeline can select anything.
 * @param {Session} session
 */
export const hasRanges = ({ model }) =>
  model.durationNs > 0 &&
  model.data.buckets.length > 1 &&
  model.data.metrics.some((metric) => metric.timeline !== "none");

/**
 * A moment shows what was live then. A longer range shows the net change over it, unless the
 * reader is looking at what was left.
 * @param {Session} session
 * @param {Range} range
 * @param {boolean} [isUndoable]
 */
export function selectTime(session, [first, last], isUndoable = true) {
  const { model, state } = session;
  const current = model.metric(state.metric);
  let metric = current?.timeline === "none" ? undefined : current;
  metric ??= model.data.metrics.find(({ timeline }) => timeline !== "none");
  if (metric?.timeline === "heap" && metric.rule !== "survivors") {
    const wanted = first === last ? "peak" : "sum";
    metric = model.data.metrics.find(
      ({ timeline, rule }) => timeline === "heap" && rule === wanted,
    );
  }
  const name = metric?.name ?? state.metric;
  const tab = state.tab === "functions" ? state.tab : "flame";
  session.set({ tab, metric: name, range: `${first}.${last}` }, { isUndoable });
}

/**
 * Moves the range by some buckets, or only its end. With none, begins at the peak.
 * @param {Session} session
 * @param {number} buckets
 * @param {boolean} resizes
 */
export function moveTime(session, buckets, resizes) {
  const end = session.model.data.buckets.length - 1;
  const peak = highestBucket(resolveWho(session.model, session.who).scope.heights ?? [], [0, end]);
  const [first, last] = (!session.isFixed && session.range) || [peak, peak];
  const shift = Math.min(Math.max(buckets, -first), end - last);
  /** @type {Range} */
  let range = [first + shift, last + shift];
  if (resizes)
    range = last + buckets < first ? [first + shift, last] : [first, Math.min(last + buckets, end)];
  selectTime(session, range, !session.range);
}

/**
 * Unfolds a bar that hides something; gives false if it hides nothing.
 * @param {Session} session
 * @param {Bar} bar
 */
export function unfold(session, bar) {
  const opened = [...splitNumbers(session.state.opened), numberOf(bar.key)].join(".");
  if (kindOf(bar.key) === Kind.IMPORTS) session.set({ imports: false }, { pick: null });
  else if (bar.isFold) session.set({ opened }, { pick: { keys: bar.keys } });
  else return false;
  return true;
}

/**
 * @param {Session} session
 * @param {Bar} bar
 */
export function zoomTo(session, bar) {
  const { keys } = bar;
  session.set({ zoom: keys.join(".") }, { pick: session.bar ? session.pick : { keys } });
}

/**
 * The row among those marked that holds most; -1 if none holds anything.
 * @param {Session} session
 * @param {Uint8Array} rows
 */
export function heaviestRow({ amounts: { values } }, rows) {
  let heaviest = -1;
  for (let row = 0; row < rows.length; row++)
    if (rows[row] && Math.abs(values[row]) > Math.abs(values[heaviest] ?? 0)) heaviest = row;
  return heaviest;
}

/**
 * Goes to the flame graph, and selects a function's bar in the heaviest of the rows.
 * @param {Session} session
 * @param {Uint8Array} rows
 * @param {number} func
 * @param {string} [metric]
 */
export function showInFlame(session, rows, func, metric = session.metric.name) {
  const { model, state } = session;
  const tab = state.tab === "compare" ? state.tab : "flame";
  session.set({ tab, metric, who: session.who, range: session.range?.join(".") ?? "", zoom: "" });
  const row = heaviestRow(session, rows);
  if (row < 0) return;
  const deepest = session.graph.barOfRow(row);
  const bar = deepest.path.findLast(({ frames }) =>
    frames.some((frame) => model.functionOf[frame] === func),
  );
  session.select({ keys: (bar ?? deepest).keys });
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
