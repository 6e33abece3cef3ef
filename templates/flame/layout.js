/** Where bars go. */

/** @import {Bar} from "./bars.js" */

export const BAR_HEIGHT = 22;
const FOLD_HEIGHT = 16;
const LEAST_WIDTH = 2;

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
 * @param {Bar} top
 * @param {number} width
 * @returns {{boxes: Box[], height: number}}
 */
export function layOut(top, width) {
  const scale = width / (top.weight || 1);
  /** @type {Box[]} */
  const boxes = [{ bar: top, x: 0, y: 0, width, height: BAR_HEIGHT }];
  let height = 0;
  // The list grows while it is walked, so that no depth of stack needs recursion.
  for (const box of boxes) {
    const y = box.y + box.height;
    height = Math.max(height, y);
    if (box.pooled) continue;
    const { children } = box.bar;
    let x = box.x;
    let drawn = 0;
    for (const bar of children) {
      if (bar.weight * scale < LEAST_WIDTH) break;
      boxes.push({
        bar,
        x,
        y,
        width: bar.weight * scale,
        height: bar.isFold ? FOLD_HEIGHT : BAR_HEIGHT,
      });
      x += bar.weight * scale;
      drawn++;
    }
    const pooled = children.slice(drawn);
    const rest = pooled.reduce((sum, bar) => sum + bar.weight, 0) * scale;
    if (rest >= 1) boxes.push({ bar: box.bar, pooled, x, y, width: rest, height: BAR_HEIGHT });
  }
  return { boxes, height };
}
