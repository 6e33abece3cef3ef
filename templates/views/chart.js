/** Draws the timeline. */

import { formatIn, formatSize, formatTime } from "../format.js";
import { themeColours } from "./colours.js";
import { penFor } from "./dom.js";

/** @import {Model} from "../data/model.js" */
/** @import {Session} from "../session.js" */
/** @import {Layer} from "./timeline.js" */

export const MARGIN = { left: 58, right: 8, top: 15, bottom: 18 };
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

/**
 * @param {Model} model
 * @param {Layer[]} layers
 */
const stack = ({ data }, layers) =>
  data.buckets.map((_, bucket) => layers.reduce((sum, { values }) => sum + values[bucket], 0));

/**
 * RSS gets a scale of its own where it would flatten the heap.
 * @param {Model} model
 * @param {Layer[]} layers
 * @param {string} unit
 */
export function rssSharesAxis(model, layers, unit) {
  const highest = Math.max(...stack(model, layers));
  return (
    !layers.length || (unit === "bytes" && model.data.buckets.every(({ rss }) => rss < 3 * highest))
  );
}

/**
 * @param {HTMLCanvasElement} canvas it is made as large as its parent
 * @param {Session} session
 * @param {Layer[]} layers
 * @param {string} unit of the layers
 */
export function drawChart(canvas, session, layers, unit) {
  const { model, range } = session;
  const durationNs = model.durationNs;
  const rss = model.data.buckets.map((bucket) => bucket.rss);
  const { clientWidth: width, clientHeight: height } = canvas.parentElement ?? canvas;
  const pen = penFor(canvas, width, height);
  const colour = themeColours();
  const tops = stack(model, layers);
  const [highest, highestRss] = [Math.max(...tops), session.state.rss ? Math.max(...rss) : 0];
  const sharesAxis = rssSharesAxis(model, layers, unit);
  const most = Math.max(highest, sharesAxis ? highestRss : 0, 1);
  const [floor, right] = [height - MARGIN.bottom, width - MARGIN.right];
  const x = (/** @type {number} */ ns) => MARGIN.left + (ns / durationNs) * (right - MARGIN.left);
  const y = (/** @type {number} */ value) => floor - (value / most) * (floor - MARGIN.top);

  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.textAlign = "right";
  const step = ROUND_NUMBERS.find((n) => n * 3.5 >= most) ?? most;
  for (let value = 0; value <= most; value += step) {
    pen.fillStyle = colour("border");
    pen.fillRect(MARGIN.left, Math.round(y(value)), right - MARGIN.left, 1);
    pen.fillStyle = colour("dim");
    pen.fillText(
      value ? formatIn(layers.length ? unit : "bytes", Math.round(value)) : "0",
      MARGIN.left - 6,
      y(value),
    );
  }
  for (const ns of axisTimes(durationNs, width / 110)) {
    pen.textAlign = x(ns) > right - 24 ? "right" : "center";
    pen.fillText(formatTime(ns), x(ns), floor + 11);
  }
  const level = [...tops];
  for (const layer of layers.toReversed()) {
    pen.fillStyle = colour(layer.colour);
    pen.beginPath();
    pen.moveTo(x(0), floor);
    traceBuckets(pen, model, level, x, y);
    pen.lineTo(right, floor);
    pen.fill();
    layer.values.forEach((value, bucket) => (level[bucket] -= value));
  }
  if (highestRss) {
    pen.strokeStyle = colour("text");
    pen.setLineDash(sharesAxis ? [] : [3, 3]);
    pen.beginPath();
    traceBuckets(pen, model, rss, x, (value) =>
      y(sharesAxis ? value : (value / highestRss) * most),
    );
    pen.stroke();
    pen.setLineDash([]);
  }
  if (highest && session.metric.timeline !== "samples") {
    const peak = tops.indexOf(highest);
    const at = (x(model.startNs(peak)) + x(model.data.buckets[peak].endNs)) / 2;
    const onLeft = at > width / 2;
    const text = onLeft ? `peak ${formatSize(highest)} ▼` : `▼ peak ${formatSize(highest)}`;
    pen.textAlign = onLeft ? "right" : "left";
    [pen.strokeStyle, pen.fillStyle, pen.lineWidth, pen.lineJoin] = [
      colour("page"),
      colour("text"),
      3,
      "round",
    ];
    pen.translate(onLeft ? 4 : -4, -7);
    pen.strokeText(text, at, y(highest));
    pen.fillText(text, at, y(highest));
    pen.translate(onLeft ? -4 : 4, 7);
  }
  if (range) {
    const [from, to] = [x(model.startNs(range[0])), x(model.data.buckets[range[1]].endNs)];
    pen.fillStyle = colour("veil");
    pen.fillRect(MARGIN.left, 0, from - MARGIN.left, floor);
    pen.fillRect(to, 0, right - to, floor);
    pen.fillStyle = colour("accent");
    for (const edge of [from - 1.5, to]) pen.fillRect(edge, 0, 1.5, floor);
  }
}
