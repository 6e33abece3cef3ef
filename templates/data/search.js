/** Finds a query in the names and files of frames, or else in their source; folded ones too. */

import { rowsThrough } from "./model.js";
import { findText, startPattern } from "./pattern.js";

/** @import {Forest, Model} from "./model.js" */

/**
 * @typedef {object} Matches
 * @property {Uint8Array} frames
 * @property {Uint8Array} functions those with a frame that matches
 * @property {Uint8Array} rows
 * @property {"functions" | "lines" | "source"} by what matched: whole functions, or only some lines
 * @property {number} inSource frames that are not counted, because only their source matches
 */

/** A query that begins so is looked for in source alone. */
export const SOURCE_PREFIX = "source:";

/** A frame's texts are those of its function, then its place, then its source. */
const TEXTS_PER_FRAME = 5;
const PLACE = 3;
const SOURCE = 4;

/** One query. Plain text is found at once, and a regular expression in the background. */
export class Search {
  /** @type {boolean[]} by text */
  found = [];
  /** @type {"done" | "running" | "too costly"} */
  status = "done";
  cancel = () => {};

  /**
   * @param {Model} model
   * @param {string} typed
   * @param {() => void} finished called if `found` and `status` change later
   */
  constructor(model, typed, finished) {
    const onlySource = typed.startsWith(SOURCE_PREFIX) && typed !== SOURCE_PREFIX;
    const query = onlySource ? typed.slice(SOURCE_PREFIX.length).trim() : typed;
    const texts = model.frames.flatMap(({ func }, frame) => [
      ...(onlySource
        ? Array(SOURCE).fill("")
        : [func.name, func.signature, func.file.name, model.place(frame)]),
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
 * Whether any of a frame's texts matches, its source too.
 * @param {Search} search
 * @param {number} frame
 */
export const isFoundIn = ({ found }, frame) =>
  found.slice(frame * TEXTS_PER_FRAME, (frame + 1) * TEXTS_PER_FRAME).includes(true);

/**
 * @param {Model} model
 * @param {Forest} forest
 * @param {Search} search
 * @returns {Matches}
 */
export function matchesOf(model, forest, { found }) {
  /** @type {(first: number, last: number) => Uint8Array} */
  const framesWith = (first, last) =>
    Uint8Array.from(model.frames, (_, frame) => {
      const texts = frame * TEXTS_PER_FRAME;
      return Number(found.slice(texts + first, texts + last + 1).includes(true));
    });
  const [named, placed] = [framesWith(0, PLACE - 1), framesWith(0, PLACE)];
  const sourced = framesWith(SOURCE, SOURCE);
  const frames = placed.includes(1) ? placed : sourced;
  const functions = new Uint8Array(model.functions.length);
  frames.forEach((isFound, frame) => (functions[model.functionOf[frame]] ||= isFound));
  const isNamed = frames.every((isFound, frame) => isFound === named[frame]);
  return {
    frames,
    functions,
    rows: rowsThrough(forest, (frame) => frames[frame]),
    by: isNamed ? "functions" : frames === placed ? "lines" : "source",
    inSource: sourced.filter((isFound, frame) => isFound && !frames[frame]).length,
  };
}
