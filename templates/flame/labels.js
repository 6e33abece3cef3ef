/** What a bar is called. */

import { formatCount } from "../format.js";
import { Kind, kindOf, numberOf } from "./folding.js";

/** @import {Model} from "../data/model.js" */
/** @import {Bar} from "./bars.js" */

/**
 * "5 frames in threading, concurrent"
 * @param {Model} model
 * @param {number[]} frames
 */
export function foldName(model, frames) {
  const packages = [...new Set(frames.map((frame) => model.frames[frame].func.pack))].filter(
    Boolean,
  );
  const list = packages.slice(0, 3).join(", ") + (packages.length > 3 ? ", …" : "");
  return `${formatCount(frames.length)} frames in ${list || "libraries"}`;
}

/**
 * @param {Model} model
 * @param {Bar} bar
 * @returns {{name: string, place: string, statement: string}}
 */
export function labelOf(model, bar) {
  const bare = (/** @type {string} */ name) => ({ name, place: "", statement: "" });
  if (!bar.parent) return bare("all");
  if (kindOf(bar.key) === Kind.THREAD)
    return bare(`thread ${model.data.threads[numberOf(bar.key)]?.label}`);
  if (bar.isFold) return bare(foldName(model, bar.frames));
  const [frame] = bar.frames;
  const times = bar.repeats > 1 ? ` ×${formatCount(bar.repeats)}` : "";
  return {
    name: model.frames[frame].func.name + times,
    place: model.place(frame),
    statement: model.statement(frame),
  };
}
