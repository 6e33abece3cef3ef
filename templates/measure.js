/** How amounts of the chosen metric are written, in the words of its row. */

import { counted, formatChange, formatIn, formatShare, formatTime } from "./format.js";

/** @import {Model} from "./data/model.js" */
/** @import {Metric, Range} from "./types.js" */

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
    this.noun = metric.counts;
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
    if (!this.noun || (value && !other)) return main;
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
    const { rule, whole, ranged } = this.metric;
    if (!range) return whole;
    const end = formatTime(model.data.buckets[range[1]].endNs, 2);
    if (rule === "level") return `${ranged} at ${end}`;
    if (rule === "peak" && range[0] === range[1]) return `live at ${end}`;
    return `${ranged} from ${rangeText(model, range)}`;
  }
}
