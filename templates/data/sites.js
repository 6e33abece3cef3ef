/** The leak report as one process sees it. */

/** @import {Finding, Site} from "../types.js" */
/** @import {Model} from "./model.js" */

/**
 * By frame. A line that left nothing in the process has no verdict there.
 * @param {Model} model
 * @param {number} process -1 for all
 * @returns {Map<number, Site>}
 */
export function sitesIn(model, process) {
  if (process < 0) return model.sites;
  const unjudged = { verdict: "", reason: "", growth: 0, perSecond: 0 };
  return new Map(
    [...model.sites].map(([frame, site]) => [
      frame,
      { ...site, ...(site.shares.find((share) => share.process === process) ?? unjudged) },
    ]),
  );
}

/**
 * @param {Finding} finding
 * @param {number} process -1 for any
 */
export const growsIn = ({ shares }, process) =>
  process < 0 || shares.some((share) => share.process === process);

/** @param {Finding} finding */
export const holderOf = ({ card }) => card.find(({ style }) => style === "path");
