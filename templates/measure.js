/** How the chosen metric is named and its amounts are written. */

import { counted, formatChange, formatIn, formatShare, formatTime } from "./format.js";

/** @import {Model} from "./data/model.js" */
/** @import {Metric, Range} from "./types.js" */

/** @type {Map<string, {title: string, whole: string, ranged?: string}>} */
const HEAP_METRICS = new Map([
  ["peak", { title: "Peak", whole: "at the peak", ranged: "at the peak" }],
  ["leaks", { title: "Left at exit", whole: "left at exit", ranged: "allocated and not freed" }],
  ["growth", { title: "Growth", whole: "net change", ranged: "net change" }],
  ["allocated", { title: "Total allocated", whole: "allocated in all" }],
  ["temporary", { title: "Temporary", whole: "in temporary allocations" }],
  ["objects", { title: "Objects", whole: "surviving objects" }],
]);

/** @param {Metric} metric */
export const metricTitle = ({ name }) => HEAP_METRICS.get(name)?.title ?? name;

/**
 * What a metric's counts are of; "" if they add nothing to its values.
 * @param {Metric} metric
 */
export const countNoun = ({ name, unit }) =>
  unit === "count" ? "" : HEAP_METRICS.has(name) ? "block" : "sample";

/**
 * @param {Model} model
 * @param {Range} range
 */
export const rangeText = (model, [first, last]) =>
  `${formatTime(model.startNs(first), 2)} to ${formatTime(model.data.buckets[last].endNs, 2)}`;

export class Measure {
  /**
   * @param {Metric} metric
   * @param {boolean} byCount
   * @param {boolean} compared amounts are changes since the baseline
   */
  constructor(metric, byCount, compared) {
    this.metric = metric;
    this.noun = countNoun(metric);
    this.byCount = byCount && this.noun !== "";
    this.compared = compared;
    this.signed = compared || !!metric.signed;
    this.unit = this.byCount ? "count" : metric.unit;
  }

  /** @param {number} value */
  format(value) {
    return (this.signed ? formatChange : formatIn)(this.unit, value);
  }

  /** @param {number} other */
  formatOther(other) {
    if (this.compared) return formatIn(this.unit, other);
    return (this.signed ? formatChange : formatIn)(
      this.byCount ? this.metric.unit : "count",
      other,
    );
  }

  /**
   * "4.0 MB in 1,200 blocks"; "+1.0 MB (3.0 MB → 4.0 MB)"
   * @param {{value: number, other: number}} amount
   */
  caption({ value, other }) {
    const main = this.format(value);
    if (this.compared)
      return `${main} (${this.formatOther(other)} → ${this.formatOther(other + value)})`;
    if (this.byCount) return `${main} ${this.noun}s, ${this.formatOther(other)}`;
    if (!this.noun || (this.noun === "sample" && !other)) return main;
    return `${main}${this.signed ? "," : " in"} ${this.signed && other > 0 ? "+" : ""}${counted(other, this.noun)}`;
  }

  /**
   * "80%"; "" where values can be negative, and a share would mislead.
   * @param {number} value
   * @param {number} total
   */
  share(value, total) {
    return this.signed ? "" : formatShare(value, total);
  }

  /**
   * "at the peak", with the range if there is one.
   * @param {Model} model
   * @param {Range | null} range
   */
  phrase(model, range) {
    const known = HEAP_METRICS.get(this.metric.name);
    const words =
      (range ? known?.ranged : known?.whole) ??
      `${this.metric.unit === "count" ? "" : "of "}${this.metric.name}`;
    if (!range) return words;
    return range[0] === range[1] && this.metric.name === "peak"
      ? `live at ${formatTime(model.data.buckets[range[1]].endNs, 2)}`
      : `${words} from ${rangeText(model, range)}`;
  }
}
