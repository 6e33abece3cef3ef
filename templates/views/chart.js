/** Draws the timeline. */

import { formatIn, formatSize, formatTime } from "../format.js";
import { themeColours } from "./colours.js";
import { penFor } from "./dom.js";

/** @import {Model} from "../data/model.js" */
/** @import {Session} from "../session.js" */
/** @import {Chart, Layer} from "./timeline.js" */

const AXIS_WIDTH = 58;
const ROUND_NUMBERS = Array.from({ length: 18 }, (_, n) =>
  [1, 2, 5].map((m) => m * 10 ** n),
).flat();

/**
 * Round times, about `count` of them.
 * @param {number} durationNs
 * @param {number} count
 */
function axisTimes(durationNs, count) {
  const minutes = [0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 360, 720].map((n) => n * 60e9);
  const small = ROUND_NUMBERS.filter((n) => n <= 1e10);
  const step = [...small, ...minutes].find((n) => n * count >= durationNs) ?? durationNs / count;
  return Array.from({ length: Math.floor(durationNs / step) + 1 }, (_, i) => i * step);
}

/**
 * Traces a value for each bucket, as a level line across the bucket.
 * @param {CanvasRenderingContext2D} pen
 * @param {Model} model
 * @param {ArrayLike<number>} values
 * @param {(ns: number) => number} x
 * @param {(value: number) => number} y
 */
export function traceBuckets(pen, model, values, x, y) {
  model.data.buckets.forEach(({ endNs }, bucket) => {
    pen.lineTo(x(model.startNs(bucket)), y(values[bucket]));
    pen.lineTo(x(endNs), y(values[bucket]));
  });
}

/** @param {Layer[]} layers */
const stack = (layers) =>
  Array.from(layers[0]?.values ?? [], (_, bucket) =>
    layers.reduce((sum, { values }) => sum + values[bucket], 0),
  );

/**
 * The tops of the two axes. The lines get the one on the right where the layers are not bytes, or
 * where one scale would flatten either.
 * @param {Chart} chart
 */
function axesOf({ layers, lines, unit }) {
  const ofLayers = Math.max(...stack(layers), 0);
  const ofLines = Math.max(...lines.flatMap(({ values }) => values), 0);
  const areAlike = unit === "bytes" && ofLines < 3 * ofLayers && ofLayers < 3 * ofLines;
  return areAlike || !ofLayers || !ofLines
    ? { left: Math.max(ofLayers, ofLines, 1), right: 0 }
    : { left: ofLayers, right: ofLines };
}

/** @param {Chart} chart */
export const hasRightAxis = (chart) => axesOf(chart).right > 0;

/** @param {Chart} chart */
export const marginsOf = (chart) => ({
  left: AXIS_WIDTH,
  right: hasRightAxis(chart) ? AXIS_WIDTH : 8,
  top: 15,
  bottom: 18,
});

/**
 * A canvas, and where times and values are on it.
 * @typedef {object} Plot
 * @property {CanvasRenderingContext2D} pen
 * @property {(name: string) => string} colour
 * @property {Model} model
 * @property {(ns: number) => number} x
 * @property {(most: number) => (value: number) => number} yUpTo
 * @property {number} left
 * @property {number} right
 * @property {number} floor
 */

/**
 * @param {Plot} plot
 * @param {number} most
 * @param {string} unit
 * @param {"left" | "right"} side
 */
function drawAxis({ pen, colour, yUpTo, left, right }, most, unit, side) {
  const y = yUpTo(most);
  const fitting = Math.min((y(0) - y(most)) / 16, 3.5);
  const step = ROUND_NUMBERS.find((n) => n * fitting >= most) ?? most;
  pen.textAlign = side === "left" ? "right" : "left";
  for (let value = 0; value <= most; value += step) {
    pen.fillStyle = colour("border");
    if (side === "left") pen.fillRect(left, Math.round(y(value)), right - left, 1);
    pen.fillStyle = colour("dim");
    const text = value ? formatIn(unit, Math.round(value)).replace(".0 ", " ") : "0";
    pen.fillText(text, side === "left" ? left - 6 : right + 6, y(value));
  }
}

/**
 * @param {Plot} plot
 * @param {Layer[]} layers
 * @param {number} most
 */
function drawLayers({ pen, colour, model, x, yUpTo, right, floor }, layers, most) {
  const level = stack(layers);
  for (const layer of layers.toReversed()) {
    pen.fillStyle = colour(layer.colour);
    pen.beginPath();
    pen.moveTo(x(0), floor);
    traceBuckets(pen, model, level, x, yUpTo(most));
    pen.lineTo(right, floor);
    pen.fill();
    layer.values.forEach((value, bucket) => (level[bucket] -= value));
  }
}

/**
 * Names the peak above the chart, where it covers nothing, and marks the other spikes.
 * @param {Plot} plot
 * @param {number[]} tops
 * @param {{bucket: number}[]} spikes
 */
function markPeaks({ pen, colour, model, x, right }, tops, spikes) {
  const middle = (/** @type {number} */ bucket) =>
    (x(model.startNs(bucket)) + x(model.data.buckets[bucket].endNs)) / 2;
  const peak = tops.indexOf(Math.max(...tops));
  const text = `peak ${formatSize(tops[peak])}`;
  const width = pen.measureText(text).width;
  const start = middle(peak) > right / 2 ? middle(peak) - 8 - width : middle(peak) + 8;
  pen.textAlign = "center";
  pen.fillStyle = colour("dim");
  for (const { bucket } of spikes)
    if (middle(bucket) < start - 4 || middle(bucket) > start + width + 4)
      pen.fillText("▾", middle(bucket), 7);
  pen.fillStyle = colour("text");
  pen.fillText("▼", middle(peak), 7);
  pen.fillText(text, start + width / 2, 7);
}

/**
 * @param {HTMLCanvasElement} canvas it is made as large as its parent
 * @param {Session} session
 * @param {Chart} chart
 */
export function drawChart(canvas, session, chart) {
  const { model, range } = session;
  const { layers, lines, unit } = chart;
  const { clientWidth: width, clientHeight: height } = canvas.parentElement ?? canvas;
  const [pen, colour] = [penFor(canvas, width, height), themeColours()];
  const [axes, margins] = [axesOf(chart), marginsOf(chart)];
  const [left, right, floor] = [margins.left, width - margins.right, height - margins.bottom];
  /** @type {Plot["x"]} */
  const x = (ns) => left + (ns / model.durationNs) * (right - left);
  /** @type {Plot["yUpTo"]} */
  const yUpTo = (most) => (value) => floor - (value / most) * (floor - margins.top);
  const plot = { pen, colour, model, x, yUpTo, left, right, floor };

  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  drawAxis(plot, axes.left, layers.length ? unit : "bytes", "left");
  if (axes.right) drawAxis(plot, axes.right, "bytes", "right");
  for (const ns of axisTimes(model.durationNs, width / 110)) {
    pen.textAlign = x(ns) > right - 24 ? "right" : "center";
    pen.fillText(formatTime(ns), x(ns), floor + 11);
  }
  drawLayers(plot, layers, axes.left);
  pen.setLineDash(axes.right ? [3, 2] : []);
  for (const line of lines) {
    pen.strokeStyle = colour(line.colour);
    pen.beginPath();
    traceBuckets(pen, model, line.values, x, yUpTo(axes.right || axes.left));
    pen.stroke();
  }
  if (range) {
    const [from, to] = [x(model.startNs(range[0])), x(model.data.buckets[range[1]].endNs)];
    pen.fillStyle = colour("veil");
    pen.fillRect(left, 0, from - left, floor);
    pen.fillRect(to, 0, right - to, floor);
    pen.fillStyle = colour("accent");
    for (const edge of [from - 1.5, to]) pen.fillRect(edge, margins.top, 1.5, floor - margins.top);
  }
  if (layers.length && session.metric.timeline !== "samples")
    markPeaks(plot, stack(layers), session.spikes);
}
