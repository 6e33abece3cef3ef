/** What the side panel is about: the selected bar, function or line of the leak report. */

import { rowsOfFunction, rowsOwnedBy } from "../actions.js";
import { labelOf } from "../flame/labels.js";

/** @import {FunctionRow} from "../data/functions.js" */
/** @import {Func} from "../data/model.js" */
/** @import {Bar} from "../flame/bars.js" */
/** @import {Session} from "../session.js" */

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
 * @param {Session} session
 * @returns {Subject | null}
 */
export function subjectOf(session) {
  const { model, site, state } = session;
  if (state.tab === "leaks") {
    if (!site) return null;
    const { frame } = site;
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
