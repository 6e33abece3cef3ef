/** Finds text in the names, files and source of frames, folded ones too. */

import { sumAmounts } from "./amounts.js";
import { rowsThrough } from "./model.js";

/** @import {Amounts} from "./amounts.js" */
/** @import {Forest, Model} from "./model.js" */

/**
 * @typedef {object} Matches
 * @property {Uint8Array} frames
 * @property {Uint8Array} functions those with a frame that matches
 * @property {Uint8Array} rows
 */

/**
 * @param {Model} model
 * @param {Forest} forest
 * @param {string} query
 * @returns {Matches | null} null for an empty query
 */
export function search(model, forest, query) {
  const wanted = query.trim().toLowerCase();
  if (!wanted) return null;
  const functions = new Uint8Array(model.functions.length);
  const frames = Uint8Array.from(model.frames, ({ func }, frame) => {
    const text = `${func.signature || func.name}\n${model.place(frame)}\n${model.statement(frame)}`;
    const found = text.toLowerCase().includes(wanted) ? 1 : 0;
    functions[func.id] |= found;
    return found;
  });
  return { frames, functions, rows: rowsThrough(forest, (frame) => frames[frame]) };
}

/**
 * How many matching functions hold anything, and what the stacks with a match hold together.
 * @param {Model} model
 * @param {Forest} forest
 * @param {Amounts} amounts
 * @param {Matches} matches
 */
export function measureMatches(model, forest, amounts, matches) {
  const used = new Uint8Array(forest.parents.length);
  for (let row = 0; row < forest.rowStacks.length; row++)
    used[forest.rowStacks[row]] ||= amounts.values[row] ? 1 : 0;
  const functions = new Set();
  for (let stack = used.length - 1; stack > 0; stack--) {
    used[forest.parents[stack]] ||= used[stack];
    const frame = forest.frames[stack];
    if (used[stack] && matches.frames[frame]) functions.add(model.functionOf[frame]);
  }
  return { count: functions.size, value: sumAmounts(amounts, matches.rows).value };
}
