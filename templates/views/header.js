/** The run's facts, and up to three findings as sentences. */

import { rowsOwnedBy, rowsOfFunction, showInFlame } from "../actions.js";
import { holderOf } from "../data/sites.js";
import { counted, formatIn, formatShare, formatSize, formatTime } from "../format.js";
import { leftPhrase, rangeText } from "../measure.js";
import { fill, link, make, part } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {Finding, Leaks} from "../types.js" */
/** @import {Child} from "./dom.js" */

/** @type {(kind: string, ...words: Child[]) => HTMLElement} */
const finding = (kind, ...words) => make("li", kind, ...words);

/**
 * A line's function as a link, and its place.
 * @param {Session} session
 * @param {number} frame
 * @param {() => void} show
 */
const named = ({ model }, frame, show) => [
  link(model.frames[frame].func.name, show),
  make("span", "dim", ` ${model.place(frame).replace(/.*\//, "")}`),
];

/**
 * @param {Session} session
 * @param {number} [frame] to select
 */
function openLeaks(session, frame) {
  const range = session.model.data.opening.range?.join(".") ?? "";
  session.set(
    { tab: "leaks", who: "", range, query: "" },
    { pick: frame ? { site: frame } : null },
  );
}

/**
 * @param {Session} session
 * @param {Finding} found
 */
function growing(session, found) {
  const { workers, processes, leaks } = session.model.data;
  const { frame, perSecond, most, shares } = found;
  const holder = holderOf(found);
  const only = shares.length === 1 && workers.find(({ process }) => process === shares[0].process);
  const where = only ? `process ${only.name}` : `${shares.length} of ${processes.length} processes`;
  return finding(
    "growing",
    ...named(session, frame, () => openLeaks(session, frame)),
    leaks?.hasRates ? ` grows ${formatSize(perSecond)}/s` : " grows",
    processes.length > 0 && ` in ${where}`,
    ...(holder
      ? [`, ${holder.label} `, make("b", "holder", holder.text), "."]
      : [` and reached ${formatSize(most)}.`]),
  );
}

/**
 * @param {Session} session
 * @param {Leaks} leaks
 */
function leakFindings(session, leaks) {
  const { findings, lost, doubt, outcome } = leaks;
  const details = (/** @type {string} */ text) => link(text, () => openLeaks(session));
  if (outcome) {
    const isGood = outcome.judged && outcome.causes.every(({ fate }) => fate === "fixed");
    const kind = isGood ? "good" : findings.length ? "growing" : "doubted";
    return [finding(kind, make("b", {}, outcome.headline), " ", details("Details"))];
  }
  const items = findings.slice(0, lost ? 1 : 2).map((found) => growing(session, found));
  if (!findings.length && doubt)
    items.push(finding("doubted", `Growth cannot be judged, as ${doubt}.`));
  else if (!findings.length)
    items.push(
      finding(
        "good",
        `${leaks.sentence} ${formatSize(leaks.left)} was ${leftPhrase(session.model)}.`,
      ),
    );
  if (lost) items.push(finding("growing", `${lost.sentence}. `, details("Where")));
  return items;
}

/**
 * How the peak, or the metric of a profile without one, changed since the baseline.
 * @param {Session} session
 */
function changeFinding(session) {
  const { model } = session;
  const metric = model.peakMetric ?? session.metric;
  const [before, after] = model.data.baseline?.metrics[metric.name]?.totals ?? [];
  if (before === undefined || after === undefined) return null;
  const range = model.data.opening.range?.join(".") ?? "";
  const text = (/** @type {number} */ value) => formatIn(metric.unit, value);
  return finding(
    "peak",
    link(metric.title, () =>
      session.set({ tab: "compare", metric: metric.name, range, count: false }),
    ),
    after === before
      ? ` stayed at ${text(after)}.`
      : ` ${after > before ? "rose" : "fell"} by ${text(Math.abs(after - before))}, from ${text(before)} to ${text(after)}.`,
  );
}

/** @param {Session} session */
function peakFinding(session) {
  const { peak } = session.model.data;
  if (!peak) return null;
  const [{ frame, bytes }] = peak.lines;
  const { func } = session.model.frames[frame];
  const show = () => {
    session.set({
      tab: "flame",
      metric: session.model.peakMetric?.name ?? session.state.metric,
      who: "",
      range: session.model.data.opening.range?.join(".") ?? "",
    });
    showInFlame(session, rowsOwnedBy(session, frame), func.id);
  };
  const { range } = session.model.data.opening;
  const during = range ? ` from ${rangeText(session.model, range)}` : "";
  const when = peak.timeNs ? ` at ${formatTime(peak.timeNs)}` : "";
  return finding(
    "peak",
    ...named(session, frame, show),
    ` answers for ${formatShare(bytes, peak.bytes)} of the peak${during}:`,
    ` ${peak.isBound ? "at most " : ""}${formatSize(peak.bytes)}${when}.`,
  );
}

/**
 * For a profile with no peak: the functions with the largest own share of what the page opens on.
 * @param {Session} session
 */
function largestFindings(session) {
  const { table, measure, total } = session;
  const largest = table.rows.filter((row) => row.own > 0).sort((a, b) => b.own - a.own);
  return largest.slice(0, measure.signed ? 0 : 2).map(({ func, own }) => {
    const show = () => showInFlame(session, rowsOfFunction(session, func.id), func.id);
    const share = formatShare(own, total.value);
    return finding(
      "peak",
      link(func.name, show),
      ` itself has ${share} of the ${measure.format(total.value)} ${measure.phrase(session.model, session.range)}.`,
    );
  });
}

/** @param {Session} session in its opening state */
export function showHeader(session) {
  const { data } = session.model;
  document.title = `${data.title} · tracekit`;
  /** @type {(text: string, title: string) => HTMLElement} */
  const chip = (text, title) =>
    make("button", { className: "chip", title, onclick: () => session.set({ tab: "info" }) }, text);
  const stale = data.files.filter((file) => file.newer).map((file) => file.name);
  const unmarked = data.workers.filter(({ ending }) => ending === "unmarked").length;
  const warnings = data.warnings.join("\n");
  fill(
    part("facts"),
    make("h1", {}, data.title),
    make(
      "span",
      "dim",
      unmarked
        ? data.run.replace(/, complete/, `, ${counted(unmarked, "worker")} without an end mark`)
        : data.run,
      data.baseline && `; against ${data.baseline.title} (${data.baseline.run})`,
    ),
    warnings &&
      chip(data.complete ? counted(data.warnings.length, "warning") : "Incomplete", warnings),
    stale.length > 0 && chip("Source changed", `Newer than the capture: ${stale.join(", ")}`),
    data.filtered && chip("Filtered", "The command's options left some stacks out."),
  );
  const findings = data.leaks ? leakFindings(session, data.leaks) : [];
  fill(
    part("findings"),
    ...findings,
    ...(data.baseline
      ? [changeFinding(session)]
      : data.peak
        ? [peakFinding(session)]
        : largestFindings(session)),
  );
}
