/** What the side panel is about: the selected bar, function or line of the leak report. */

import { rowsOfFunction, rowsOwnedBy } from "../actions.js";
import { selectAmounts } from "../data/amounts.js";
import { labelOf } from "../flame/labels.js";
import { selectedLine } from "../lines.js";

/** @import {FunctionRow} from "../data/functions.js" */
/** @import {Func, Model} from "../data/model.js" */
/** @import {Bar} from "../flame/bars.js" */
/** @import {Session} from "../session.js" */
/** @import {Metric, Range} from "../types.js" */

/**
 * @typedef {object} Subject
 * @property {string} name
 * @property {string} place
 * @property {number} frame whose source to show; 0 for none
 * @property {Uint8Array} rows
 * @property {Bar} [bar]
 * @property {Func} [func] set if the subject is a whole function
 */

/**
 * The function of whatever is selected; with nothing selected, the one that has most of its own,
 * among those that match the search.
 * @param {Session} session
 * @returns {Func | undefined}
 */
export function pickedFunction(session) {
  const { model, pick, bar } = session;
  if (pick && "func" in pick) return model.functions[pick.func];
  const frame = pick && "site" in pick ? pick.site : bar?.frames[0];
  if (frame) return model.frames[frame].func;
  const { matches, table } = session;
  const rows = table.rows.filter(({ func }) => !matches || matches.functions[func.id]);
  /** @type {(a: FunctionRow, b: FunctionRow) => boolean} */
  const outweighs = (a, b) =>
    (Math.abs(a.own) - Math.abs(b.own) || Math.abs(a.total) - Math.abs(b.total)) > 0;
  return rows.reduce((best, row) => (outweighs(row, best) ? row : best), rows[0])?.func;
}

/**
 * The function's frame through which most passes.
 * @param {Session} session
 * @param {Func} func
 */
function heaviestFrame({ model, forest, amounts }, func) {
  const innermost = new Int32Array(forest.parents.length);
  for (let stack = 1; stack < innermost.length; stack++) {
    const frame = forest.frames[stack];
    innermost[stack] =
      model.functionOf[frame] === func.id ? frame : innermost[forest.parents[stack]];
  }
  const sums = new Float64Array(model.frames.length);
  for (let row = 0; row < forest.rowStacks.length; row++)
    sums[innermost[forest.rowStacks[row]]] += Math.abs(amounts.values[row]);
  sums[0] = 0;
  return sums.reduce((best, sum, frame) => (sum > sums[best] ? frame : best), func.frame);
}

/**
 * By function: its frame through which most passes, and how much that is.
 * @param {Model} model
 * @param {Float64Array} byRow
 */
function heaviestLines({ forest, functions, functionOf }, byRow) {
  const { parents, frames, rowStacks } = forest;
  const byStack = new Float64Array(parents.length);
  const byFrame = new Float64Array(functionOf.length);
  byRow.forEach((value, row) => (byStack[rowStacks[row]] += Math.abs(value)));
  for (let stack = parents.length - 1; stack > 0; stack--) {
    byStack[parents[stack]] += byStack[stack];
    byFrame[frames[stack]] += byStack[stack];
  }
  const lines = functions.map(() => ({ frame: 0, sum: 0 }));
  byFrame.forEach((sum, frame) => {
    if (sum > lines[functionOf[frame]].sum) lines[functionOf[frame]] = { frame, sum };
  });
  return lines;
}

/**
 * A comparison is by function, since lines move. This gives each function its heaviest line in the
 * later run; if it has lost more than that holds, the line that allocated most.
 * @param {Session} session
 * @returns {number[]} frames by function; 0 for none
 */
export function comparedLines(session) {
  const { model, metric, range, measure, table } = session;
  return session.keep("compared lines", [table], () => {
    /** @type {(of: Metric, during: Range | null) => {frame: number, sum: number}[]} */
    const linesOf = (of, during) =>
      heaviestLines(model, selectAmounts(model, of, during, "", measure.byCount).values);
    const now = linesOf(metric, range);
    const ever = linesOf(model.metric("allocated") ?? metric, null);
    const lost = new Map(table.rows.map(({ func, total }) => [func.id, -total]));
    return now.map(({ frame, sum }, id) => (sum > (lost.get(id) ?? 0) && frame) || ever[id].frame);
  });
}

/**
 * @param {Session} session
 * @param {Subject | null} subject
 */
function withComparedLine(session, subject) {
  const { model, comparison } = session;
  const frame = subject && comparison && comparedLines(session)[model.functionOf[subject.frame]];
  return frame ? { ...subject, frame, place: model.place(frame) } : subject;
}

/** @param {Session} session */
export const subjectOf = (session) => withComparedLine(session, selectedSubject(session));

/**
 * @param {Session} session
 * @returns {Subject | null}
 */
function selectedSubject(session) {
  const { model, state } = session;
  if (session.listsLines) {
    const frame = selectedLine(session);
    if (frame === undefined) return null;
    return {
      name: model.frames[frame].func.name,
      place: model.place(frame),
      frame,
      rows: rowsOwnedBy(session, frame),
    };
  }
  const bar = state.tab !== "functions" && session.bar;
  if (bar)
    return {
      ...labelOf(model, bar),
      frame: bar.isFold ? 0 : (bar.frames[0] ?? 0),
      rows: session.keep(
        "bar rows",
        [bar.graph.tree, bar.graph.inverted ? bar : bar.members[0]],
        () => bar.rows,
      ),
      bar,
    };
  const func = pickedFunction(session);
  if (!func) return null;
  const rows = rowsOfFunction(session, func.id);
  return {
    name: func.name,
    place: func.file.name,
    frame: heaviestFrame(session, func),
    rows,
    func,
  };
}
