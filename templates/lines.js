/** What the Leaks and Peak tabs list, for the chosen range, process and search. */

import { curves, selectAmounts, sumByOwner } from "./data/amounts.js";
import { isFoundIn } from "./data/search.js";
import { growsIn } from "./data/sites.js";

/** @import {Session} from "./session.js" */
/** @import {Finding, PeakLine, Site} from "./types.js" */

/** @typedef {Site & {change?: number}} LeakLine `change` is its net growth in the reader's range */

/**
 * Whether the program's own figures hold: they are of all processes, and of the command's range.
 * @param {Session} session
 */
export const isAsReported = ({ hasOwnRange, process }) => !hasOwnRange && process < 0;

/**
 * By row, for the session's range and process; null if the profile lacks the metric.
 * @param {Session} session
 * @param {string} name
 */
export function amountsOf(session, name) {
  const { model, range, who } = session;
  const metric = model.metric(name);
  return session.keep(`amounts of ${name}`, [range, who], () =>
    metric ? selectAmounts(model, metric, range, who, false) : null,
  );
}

/** @param {Session} session */
export function lineCurves(session) {
  const { model, metric, who } = session;
  return session.keep("owner curves", [who], () =>
    curves(model, metric, who, (row) => model.forest.rowOwners[row]),
  );
}

/**
 * A line matches by its own texts, or by a stack that it answers for. So does a finding.
 * @param {Session} session
 * @returns {{line: (frame: number) => boolean, finding: (finding: Finding, rank: number) => boolean}}
 */
export function matcherOf(session) {
  const { model, matches, search } = session;
  if (!matches || !search) return { line: () => true, finding: () => true };
  return session.keep("matcher", [matches], () => {
    const owners = new Set(model.forest.rowOwners.filter((_, row) => matches.rows[row]));
    const ranks = new Set(model.rowFindings.filter((_, row) => matches.rows[row]));
    return {
      line: (/** @type {number} */ frame) => owners.has(frame) || isFoundIn(search, frame),
      finding: (/** @type {Finding} */ { card }, /** @type {number} */ rank) =>
        ranks.has(rank) || card.some(({ frame }) => frame && isFoundIn(search, frame)),
    };
  });
}

/** @param {Session} session */
export function shownFindings(session) {
  const { finding: matches } = matcherOf(session);
  return session.model.findings
    .map((finding, rank) => ({ finding, rank }))
    .filter(({ finding, rank }) => growsIn(finding, session.process) && matches(finding, rank));
}

/**
 * @param {Session} session
 * @returns {LeakLine[]} in rank order
 */
function narrowedLines(session) {
  const { model, range, hasOwnRange } = session;
  const [left, change] = [model.data.leaks?.metric ?? "", "growth"].map((name) => {
    const amounts = amountsOf(session, name);
    return amounts && sumByOwner(model, amounts).values;
  });
  const byOwner = lineCurves(session);
  /** @param {Site} site */
  const narrowed = (site) => {
    const { frame } = site;
    const held = byOwner.get(frame)?.subarray(range?.[0], range ? range[1] + 1 : undefined) ?? [];
    return {
      ...site,
      left: left?.[frame] ?? 0,
      most: Math.max(left?.[frame] ?? 0, ...held),
      change: hasOwnRange ? change?.[frame] : undefined,
    };
  };
  return [...session.sites.values()]
    .map(narrowed)
    .filter(({ most, change }) => most || change)
    .sort((a, b) => (b.change ?? b.growth) - (a.change ?? a.growth) || b.left - a.left);
}

/**
 * Those that match the search; the small ones too.
 * @param {Session} session
 * @returns {LeakLine[]}
 */
export function leakLines(session) {
  const { range, sites, model } = session;
  const all = isAsReported(session)
    ? (model.data.leaks?.sites ?? [])
    : session.keep("leak lines", [range, sites], () => narrowedLines(session));
  const { line } = matcherOf(session);
  return all.filter(({ frame }) => line(frame));
}

/**
 * Those that match the search, the largest first.
 * @param {Session} session
 * @returns {PeakLine[]}
 */
export function peakLines(session) {
  const { model, amounts } = session;
  const workOut = () => {
    const { values, others } = sumByOwner(model, amounts);
    return [...values.keys()]
      .filter((frame) => frame && values[frame] > 0)
      .map((frame) => ({ frame, bytes: values[frame], blocks: others[frame], around: "" }))
      .sort((a, b) => b.bytes - a.bytes);
  };
  const all = isAsReported(session)
    ? (model.data.peak?.lines ?? [])
    : session.keep("peak lines", [amounts], workOut);
  const { line } = matcherOf(session);
  return all.filter(({ frame }) => line(frame));
}

/**
 * The frame of the selected line: the one that was picked, or else the first.
 * @param {Session} session
 * @returns {number | undefined}
 */
export function selectedLine(session) {
  const { pick, state } = session;
  if (pick && "site" in pick) return pick.site;
  if (state.tab === "peak") return peakLines(session)[0]?.frame;
  return shownFindings(session)[0]?.finding.frame ?? leakLines(session)[0]?.frame;
}
