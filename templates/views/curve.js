/** A small chart of one curve over the run. */

import { traceBuckets } from "./chart.js";
import { themeColours } from "./colours.js";
import { make, penFor } from "./dom.js";

/** @import {Model} from "../data/model.js" */

/**
 * @param {Model} model
 * @param {Float64Array} values by bucket
 * @param {{width: number, height: number, grows: boolean}} look
 */
export function curveChart(model, values, { width, height, grows }) {
  const canvas = make("canvas", { className: "curve", ariaHidden: "true" });
  const pen = penFor(canvas, width, height);
  const durationNs = model.durationNs || 1;
  const most = Math.max(...values, 1);
  pen.fillStyle = pen.strokeStyle = themeColours()(grows ? "up" : "layer-1");
  pen.moveTo(0, height);
  traceBuckets(
    pen,
    model,
    values,
    (ns) => (ns / durationNs) * width,
    (value) => height - 0.5 - (value / most) * (height - 1),
  );
  pen.stroke();
  pen.lineTo(width, height);
  pen.globalAlpha = 0.45;
  pen.fill();
  return canvas;
}
