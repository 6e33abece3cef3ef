/** How amounts of the chosen metric are written, in the words of its row. */

import { counted, formatChange, formatIn, formatShare, formatTime } from "./format.js";

/** @import {Model} from "./data/model.js" */
/** @import {Metric, Range} from "./types.js" */

/**
 * @param {Model} model
 * @param {Range} range
 */
export function rangeText(model, [first, last]) {
  const times = [model.startNs(first), model.data.buckets[last].endNs];
  const decimals = times[1] - times[0] < 1e7 ? 3 : 2;
  return times.map((ns) => formatTime(ns, decimals)).join(" to ");
}

/**
 * "at the peak", with the range if there is one.
 * @param {Model} model
 * @param {Metric} metric
 * @param {Range | null} range
 */
export function phraseOf(model, { rule, whole, ranged }, range) {
  if (!range) return whole;
  if (rule === "level") return `${ranged} at ${formatTime(model.data.buckets[range[1]].endNs, 2)}`;
  return `${ranged} from ${rangeText(model, range)}`;
}

/**
 * What the leak report counts: "left at the end", unless the command chose a range.
 * @param {Model} model
 */
export function leftPhrase(model) {
  const { leaks, opening } = model.data;
  const metric = model.metric(leaks?.metric ?? "");
  return metric ? phraseOf(model, metric, opening.range ?? null) : "";
}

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
   * Marks a figure that lacks what is in merged frames. With negative values it is no lower bound.
   * @param {string} text
   * @param {boolean} isPartial
   */
  qualify(text, isPartial) {
    if (!isPartial) return text;
    return this.signed ? `${text} (partial)` : `at least ${text}`;
  }

  /**
   * The same in one sign, where there is little room.
   * @param {string} text
   * @param {boolean} isPartial
   */
  mark(text, isPartial) {
    return isPartial ? `${this.signed ? "~" : "≥"} ${text}` : text;
  }

  /**
   * @param {Model} model
   * @param {Range | null} range
   */
  phrase(model, range) {
    return phraseOf(model, this.metric, range);
  }
}
