/** What a bar is called. */

import { counted, formatCount } from "../format.js";
import { Kind, kindOf, numberOf } from "./folding.js";

/** @import {Model} from "../data/model.js" */
/** @import {Bar} from "./bars.js" */

/**
 * Whether a name begins with its namespace or package, so that its end is what tells it from others.
 * @param {string} name
 */
export const isQualified = (name) => /::|\w[./][\w(]/.test(name);

/**
 * "5 frames in threading, concurrent"; "up to 5 frames in …" if the stacks through it differ.
 * @param {Model} model
 * @param {number[]} frames
 * @param {number} depth the most of them in one stack
 * @param {boolean} [branches]
 */
export function foldName(model, frames, depth, branches = false) {
  const packages = [...new Set(frames.map((frame) => model.frames[frame].func.pack))].filter(
    Boolean,
  );
  const list = packages.slice(0, 3).join(", ") + (packages.length > 3 ? ", …" : "");
  return `${branches && depth > 1 ? "up to " : ""}${counted(depth, "frame")} in ${list || "libraries"}`;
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
  if (bar.isFold) return bare(foldName(model, bar.frames, bar.content.depth, bar.content.branches));
  const [frame] = bar.frames;
  const times = bar.repeats > 1 ? ` ×${formatCount(bar.repeats)}` : "";
  return {
    name: model.frames[frame].func.name + times,
    place: model.place(frame),
    statement: model.statement(frame),
  };
}
