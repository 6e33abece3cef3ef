/** Finds a query in the names, files and source of frames, folded ones too. */

import { sumAmounts } from "./amounts.js";
import { rowsThrough } from "./model.js";
import { findText, startPattern } from "./pattern.js";

/** @import {Amounts} from "./amounts.js" */
/** @import {Forest, Model} from "./model.js" */

/**
 * @typedef {object} Matches
 * @property {Uint8Array} frames
 * @property {Uint8Array} functions those with a frame that matches
 * @property {Uint8Array} rows
 */

const TEXTS_PER_FRAME = 5;

/** One query. Plain text is found at once, and a regular expression in the background. */
export class Search {
  /** @type {boolean[]} by text */
  found = [];
  /** @type {"done" | "running" | "too costly"} */
  status = "done";
  cancel = () => {};

  /**
   * @param {Model} model
   * @param {string} query
   * @param {() => void} finished called if `found` and `status` change later
   */
  constructor(model, query, finished) {
    const texts = model.frames.flatMap(({ func }, frame) => [
      func.name,
      func.signature,
      func.file.name,
      model.place(frame),
      model.statement(frame),
    ]);
    const found = findText(query, texts);
    this.found = found ?? [];
    if (found) return;
    this.status = "running";
    this.cancel = startPattern(query, texts, (matched) => {
      this.found = matched ?? [];
      this.status = matched ? "done" : "too costly";
      finished();
    });
  }
}

/**
 * @param {Model} model
 * @param {Forest} forest
 * @param {Search} search
 * @returns {Matches}
 */
export function matchesOf(model, forest, { found }) {
  const functions = new Uint8Array(model.functions.length);
  const frames = new Uint8Array(model.frames.length);
  found.forEach((isFound, text) => {
    const frame = Math.floor(text / TEXTS_PER_FRAME);
    if (isFound) frames[frame] = functions[model.frames[frame].func.id] = 1;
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
