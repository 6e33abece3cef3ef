/** What functions hold in the selection. Merging takes frames out of stacks, so a sum of stacks can
 * be too low: each figure is one from before merging, or says that it is partial. */

import { rowsOfFunction } from "./actions.js";
import { sumAmounts } from "./data/amounts.js";
import { neighbours, unmergedNeighbours } from "./data/functions.js";
import { rowsThrough } from "./data/model.js";

/** @import {Func} from "./data/model.js" */
/** @import {Matches} from "./data/search.js" */
/** @import {Session} from "./session.js" */

/**
 * Whether merged stacks hold anything, apart from some rows.
 * @param {Session} session
 * @param {Uint8Array} [counted]
 */
export function hasMerged(session, counted) {
  const { model, forest, amounts } = session;
  const holding = session.keep("merged rows", [amounts], () => {
    const merged = rowsThrough(forest, (frame) => frame === model.data.mergedFrame);
    return [...merged.keys()].filter((row) => merged[row] && amounts.values[row]);
  });
  return holding.some((row) => !counted?.[row]);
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
  const mayLack = (/** @type {Func} */ each) => !exact && isPartial(session, each);
  return {
    callers: callers.map((caller) => ({ ...caller, isPartial: mayLack(func) })),
    callees: callees.map((callee) => ({
      ...callee,
      isPartial: mayLack(func) || mayLack(callee.func),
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
