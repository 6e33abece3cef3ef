/** Draws boxes on a canvas. */

import { formatCount } from "../format.js";
import { isPartialBar } from "../totals.js";
import { fillOf, themeColours } from "../views/colours.js";
import { isQualified, labelOf } from "./labels.js";

/** @import {Session} from "../session.js" */
/** @import {Bar} from "./bars.js" */
/** @import {Box} from "./layout.js" */

const PADDING = 5;
const GAP = 8;
const LEAST_LABELLED = 28;
const FONT = "system-ui, sans-serif";

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} room
 * @param {boolean} [keepsEnd]
 */
function shorten(pen, text, room, keepsEnd = false) {
  const width = pen.measureText(text).width;
  if (width <= room) return text;
  const kept = Math.floor((text.length * room) / width) - 2;
  if (kept <= 0) return "";
  return keepsEnd ? `…${text.slice(-kept)}` : `${text.slice(0, kept)}…`;
}

/**
 * The name, then as many of the size, the place and the source as there is room for.
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {{name: string, place: string, statement: string}} label
 * @param {string} size
 * @param {(name: string) => string} colour
 */
function writeLabel(pen, box, label, size, colour) {
  const quiet = box.pooled || box.bar.isFold;
  const y = box.y + box.height / 2;
  let x = box.x + PADDING;
  let end = box.x + box.width - PADDING - 1;
  pen.fillStyle = colour(quiet ? "bar-dim" : "bar-text");
  pen.font = quiet ? `11px ${FONT}` : `600 12px ${FONT}`;
  const name = shorten(pen, label.name, end - x, !quiet && isQualified(label.name));
  pen.fillText(name, x, y);
  x += pen.measureText(label.name).width + GAP;
  pen.font = `${quiet ? 11 : 12}px ${FONT}`;
  const sizeWidth = pen.measureText(size).width;
  if (x + sizeWidth > end) return;
  pen.fillText(size, end - sizeWidth, y);
  end -= sizeWidth + GAP;
  const place = [label.place, label.place.replace(/.*\//, "")].find(
    (text) => x + pen.measureText(text).width <= end,
  );
  if (place === undefined) return;
  pen.fillText(place, x, y);
  x += pen.measureText(place).width + GAP;
  pen.fillStyle = colour("bar-dim");
  pen.font = "11px ui-monospace, monospace";
  if (end - x > 40) pen.fillText(shorten(pen, label.statement, end - x), x, y);
}

/**
 * What a box stands for, in words and as an amount.
 * @param {Session} session
 * @param {Box} box
 */
export function describeBox({ model }, { bar, pooled }) {
  if (!pooled) return { label: labelOf(model, bar), value: bar.value, other: bar.other };
  return {
    label: { name: `${formatCount(pooled.length)} smaller`, place: "", statement: "" },
    value: pooled.reduce((sum, small) => sum + small.value, 0),
    other: pooled.reduce((sum, small) => sum + small.other, 0),
  };
}

/**
 * @param {CanvasRenderingContext2D} pen already moved by the scroll position
 * @param {Session} session
 * @param {Box[]} boxes those in view
 * @param {Bar | null} selected
 */
export function paintBoxes(pen, session, boxes, selected) {
  const { measure, matches } = session;
  const colour = themeColours();
  /** @param {Bar} bar */
  const isMatch = (bar) => bar.content.frames.some((frame) => matches?.frames[frame]);
  pen.textBaseline = "middle";
  for (const box of boxes) {
    const { bar, pooled } = box;
    const frame = pooled || bar.isFold ? 0 : (bar.frames[0] ?? 0);
    const { label, value } = describeBox(session, box);
    const dimmed = matches && !(pooled ?? [bar]).some(isMatch);
    if (dimmed) pen.fillStyle = colour("bar-faded");
    else if (measure.signed && !pooled)
      pen.fillStyle = colour(value > 0 ? "bar-up" : value < 0 ? "bar-down" : "bar-none");
    else if (matches) pen.fillStyle = colour("bar-match");
    else pen.fillStyle = fillOf(session, frame, colour);
    pen.beginPath();
    pen.roundRect(box.x, box.y, Math.max(box.width - 1, 1), box.height - 1, 2);
    pen.fill();
    if (bar === selected && !pooled) {
      pen.strokeStyle = colour("text");
      pen.lineWidth = 2;
      pen.strokeRect(box.x + 1, box.y + 1, Math.max(box.width - 3, 1), box.height - 3);
    }
    const ink = dimmed ? () => colour("dim") : colour;
    if (box.width <= LEAST_LABELLED) continue;
    const size = measure.mark(measure.format(value), !pooled && isPartialBar(session, bar));
    writeLabel(pen, box, label, size, ink);
  }
}
