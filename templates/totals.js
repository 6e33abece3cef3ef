/** What functions hold in the selection. Merging takes frames out of stacks, so a sum of stacks can
 * be too low: each figure is one from before merging, or says that it is partial. */

import { rowsOfFunction } from "./actions.js";
import { sumAmounts } from "./data/amounts.js";
import { neighbours, unmergedNeighbours } from "./data/functions.js";
import { rowsThrough } from "./data/model.js";

/** @import {Func} from "./data/model.js" */
/** @import {Matches} from "./data/search.js" */
/** @import {Bar} from "./flame/bars.js" */
/** @import {Session} from "./session.js" */

/**
 * Whether merged stacks hold anything, apart from some rows.
 * @param {Session} session
 * @param {Uint8Array} [counted]
 */
export const hasMerged = (session, counted) => mergedRows(session).some((row) => !counted?.[row]);

/**
 * The rows that lost frames, and hold anything.
 * @param {Session} session
 */
function mergedRows(session) {
  const { model, forest, amounts } = session;
  return session.keep("merged rows", [amounts], () => {
    const merged = rowsThrough(forest, (frame) => frame === model.data.mergedFrame);
    return [...merged.keys()].filter((row) => merged[row] && amounts.values[row]);
  });
}

/**
 * Whether a sum of the function's stacks may lack something. A comparison's stacks are merged in
 * their own way, of which the page knows nothing.
 * @param {Session} session
 * @param {Func} func
 */
export const isPartial = (session, func) =>
  (func.isMerged || !!session.comparison) && hasMerged(session);

/**
 * An inverted bar lacks the stacks that lost a frame of its path. Those are in a bar of merged frames beside
 * it, or beside one above it.
 * @param {Session} session
 * @param {Bar} bar
 */
export function isPartialBar(session, bar) {
  if (!bar.graph.inverted || !hasMerged(session)) return false;
  const { frames, data } = session.model;
  const hasMergedSibling = (/** @type {Bar} */ { parent }) =>
    parent?.children.some((sibling) => sibling.frames[0] === data.mergedFrame);
  const mayBeLost = (/** @type {Bar} */ each) =>
    each.frames.some((frame) => isPartial(session, frames[frame].func));
  const { path } = bar;
  return path.some(mayBeLost) && path.some(hasMergedSibling);
}

/**
 * Whether its total from before merging shows that every stack of the function is whole.
 * @param {Session} session
 * @param {Func} func
 */
function isUntouched(session, func) {
  if (!isPartial(session, func)) return true;
  const rows = rowsOfFunction(session, func.id);
  const [total, sum] = [totalOf(session, func), sumAmounts(session.amounts, rows)];
  const agree = !total.isPartial && total.value === sum.value && total.other === sum.other;
  return agree && !mergedRows(session).some((row) => rows[row]);
}

/**
 * @param {Session} session
 * @param {Func} func
 */
export function totalOf(session, func) {
  const { table, amounts } = session;
  const row = table.isUnmerged && table.rows.find((each) => each.func === func);
  if (row) return { value: row.total, other: row.totalOther, isPartial: false };
  const rows = rowsOfFunction(session, func.id);
  const mayLack = !listsAll(session) && isPartial(session, func) && hasMerged(session, rows);
  return { ...sumAmounts(amounts, rows), isPartial: mayLack };
}

/**
 * Whether a function that the table lacks has nothing.
 * @param {Session} session
 */
const listsAll = ({ table, comparison, model }) =>
  table.isUnmerged && !comparison && !model.data.merged.functions;

/**
 * @param {Session} session
 * @param {Func} func
 */
export function neighboursOf(session, func) {
  const { model, forest, amounts, measure, isWhole } = session;
  const exact = isWhole && unmergedNeighbours(model, measure.metric, measure.byCount, func);
  const { callers, callees } = exact || neighbours(model, forest, amounts, func);
  const rows = rowsOfFunction(session, func.id);
  const lacksCallers = !exact && !isUntouched(session, func);
  const losesCallees = !exact && mergedRows(session).some((row) => rows[row]);
  const lacksCallee = (/** @type {Func} */ callee) =>
    lacksCallers || (losesCallees && isPartial(session, callee));
  return {
    callers: callers.map((caller) => ({ ...caller, isPartial: lacksCallers })),
    callees: callees.map((callee) => ({
      ...callee,
      isPartial: lacksCallee(callee.func),
    })),
  };
}

/**
 * The matching frames that are in a stack which holds anything.
 * @param {Session} session
 * @param {Matches} matches
 */
function framesInUse({ forest, amounts }, matches) {
  const used = new Uint8Array(forest.parents.length);
  for (let row = 0; row < forest.rowStacks.length; row++)
    used[forest.rowStacks[row]] ||= amounts.values[row] ? 1 : 0;
  /** @type {Set<number>} */
  const frames = new Set();
  for (let stack = used.length - 1; stack > 0; stack--) {
    used[forest.parents[stack]] ||= used[stack];
    if (used[stack] && matches.frames[forest.frames[stack]]) frames.add(forest.frames[stack]);
  }
  return frames;
}

/**
 * How many functions, or lines, match and hold anything, and what their stacks hold together.
 * @param {Session} session
 * @param {Matches} matches
 */
export function measureMatches(session, matches) {
  const { model, table, measure, total } = session;
  const frames = framesInUse(session, matches);
  const matching = model.functions.filter(({ id }) => matches.functions[id]);
  const mayLack =
    matching.some((func) => isPartial(session, func)) && hasMerged(session, matches.rows);
  const { value } = sumAmounts(session.amounts, matches.rows);
  if (matches.by !== "functions") return { count: frames.size, value, isPartial: mayLack };

  const rows = table.rows.filter((row) => row.total && matches.functions[row.func.id]);
  const ids = [...frames].map((frame) => model.functionOf[frame]);
  const count = new Set([...ids, ...rows.map(({ func }) => func.id)]).size;
  if (!mayLack || (listsAll(session) && !count)) return { count, value, isPartial: false };
  if (listsAll(session) && count === 1 && rows.length)
    return { count, value: rows[0].total, isPartial: false };
  if (measure.signed) return { count, value, isPartial: true };
  const least = rows.reduce((most, row) => Math.max(most, row.total), value);
  return { count, value: least, isPartial: least < total.value };
}
