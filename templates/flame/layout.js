/** Where bars go. */

/** @import {Bar} from "./bars.js" */

export const BAR_HEIGHT = 22;
const FOLD_HEIGHT = 16;
const LEAST_WIDTH = 2;
/** Enough for a short name. */
export const ROOMY_WIDTH = 40;

/** @param {Bar[]} bars */
const weightOf = (bars) => bars.reduce((sum, bar) => sum + bar.weight, 0);

/**
 * @typedef {object} Box
 * @property {Bar} bar
 * @property {Bar[]} [pooled] children of `bar` that are too narrow to draw, if the box is theirs
 * @property {number} x
 * @property {number} y
 * @property {number} width
 * @property {number} height
 */

/**
 * The boxes of some of a bar's children, and one for the rest.
 * @param {Box} parent
 * @param {Bar[]} children
 * @param {number} scale
 * @returns {Box[]}
 */
function boxesBelow(parent, children, scale) {
  const y = parent.y + parent.height;
  const boxes = [];
  let x = parent.x;
  for (const bar of children) {
    const width = bar.weight * scale;
    if (width < LEAST_WIDTH || x + width > parent.x + parent.width + 0.5) break;
    boxes.push({ bar, x, y, width, height: bar.isFold ? FOLD_HEIGHT : BAR_HEIGHT });
    x += width;
  }
  const pooled = children.slice(boxes.length);
  const width = Math.min(weightOf(pooled) * scale, parent.x + parent.width - x);
  const pool = { bar: parent.bar, pooled, x, y, width, height: BAR_HEIGHT };
  return width >= 1 ? [...boxes, pool] : boxes;
}

/**
 * An opened pool gives its heaviest bars most of the width, however many follow them.
 * @param {Bar[]} pooled
 * @param {number} width
 */
function poolScale(pooled, width) {
  const first = pooled.slice(0, Math.max(width / ROOMY_WIDTH, 1));
  return Math.max(width / weightOf(pooled), (0.8 * width) / weightOf(first));
}

/**
 * @param {Bar} top
 * @param {number} skipped how many of its heaviest children to leave out
 * @param {number} width
 * @returns {{boxes: Box[], height: number}}
 */
export function layOut(top, skipped, width) {
  const pooled = skipped ? top.children.slice(skipped) : undefined;
  const scale = pooled ? poolScale(pooled, width) : width / (top.weight || 1);
  /** @type {Box[]} */
  const boxes = [{ bar: top, pooled, x: 0, y: 0, width, height: BAR_HEIGHT }];
  let height = 0;
  // The list grows while it is walked, so that no depth of stack needs recursion.
  for (const box of boxes) {
    height = Math.max(height, box.y + box.height);
    if (box.pooled && box.y) continue;
    for (const below of boxesBelow(box, box.pooled ?? box.bar.children, scale)) boxes.push(below);
  }
  return { boxes, height };
}
