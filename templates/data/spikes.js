/** The places where the heap rises and falls back, and the line that made each. */

import { curves } from "./amounts.js";

/** @import {Model} from "./model.js" */

/** @typedef {{bucket: number, foot: number}} Spike `foot` is the bucket that it rose from */

/** A lower one, as a share of the peak, is a pixel or two on the timeline. */
const LEAST_RISE = 0.05;
/** More would be a sawtooth's teeth, which need no marks. */
const MOST_SPIKES = 8;

/**
 * The lowest bucket on one side of a bucket, before the heap is any higher than there.
 * @param {number[]} heights
 * @param {number} bucket
 * @param {1 | -1} step
 */
function footOf(heights, bucket, step) {
  const isLower = (/** @type {number} */ at) =>
    step > 0 ? heights[at] <= heights[bucket] : heights[at] < heights[bucket];
  let foot = bucket;
  for (let at = bucket + step; isLower(at); at += step) if (heights[at] < heights[foot]) foot = at;
  return foot;
}

/**
 * The ones that stand out most, in the order of time.
 * @param {number[]} heights
 * @returns {Spike[]}
 */
export function findSpikes(heights) {
  const least = Math.max(...heights) * LEAST_RISE;
  return heights
    .map((height, bucket) => {
      const base = Math.max(
        heights[footOf(heights, bucket, -1)],
        heights[footOf(heights, bucket, 1)],
      );
      const foot = heights.findLastIndex((each, at) => at < bucket && each <= base + least / 2);
      return { bucket, foot, rise: height - base };
    })
    .filter(({ rise }) => rise > least)
    .sort((a, b) => b.rise - a.rise)
    .slice(0, MOST_SPIKES)
    .sort((a, b) => a.bucket - b.bucket);
}

/**
 * The frame of the line that rose most on the way up; 0 if the page does not know.
 * @param {Model} model
 * @param {string} who
 * @param {Spike} spike
 */
export function causeOf(model, who, { bucket, foot }) {
  const { peakMetric, forest } = model;
  const byOwner = peakMetric ? curves(model, peakMetric, who, (row) => forest.rowOwners[row]) : [];
  const rises = [...byOwner].map(([frame, values]) => ({
    frame,
    rise: values[bucket] - values[foot],
  }));
  return rises.sort((a, b) => b.rise - a.rise)[0]?.frame ?? 0;
}
