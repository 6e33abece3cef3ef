/** The run's facts, and up to three findings as sentences. */

import { rowsOwnedBy, rowsOfFunction, showInFlame } from "../actions.js";
import { counted, formatShare, formatSize, formatTime } from "../format.js";
import { leftPhrase, rangeText } from "../measure.js";
import { fill, link, make, part } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {Leaks} from "../types.js" */
/** @import {Child} from "./dom.js" */

/** @type {(kind: string, ...words: Child[]) => HTMLElement} */
const finding = (kind, ...words) => make("li", kind, ...words);

/**
 * @param {Session} session
 * @param {Leaks} leaks
 */
function leakFindings(session, leaks) {
  const nameOf = (/** @type {number} */ frame) => session.model.frames[frame].func.name;
  const growing = leaks.sites.filter((site) => site.verdict === "growing");
  const findings = growing.slice(0, 2).map((site) =>
    finding(
      "growing",
      link(nameOf(site.frame), () => session.set({ tab: "leaks" }, { pick: { site: site.frame } })),
      make("span", "dim", ` ${session.model.place(site.frame).replace(/.*\//, "")}`),
      ` grows ${formatSize(site.perSecond)}/s and reached ${formatSize(site.most)}.`,
    ),
  );
  if (leaks.gone.length) {
    const more = leaks.gone.length > 1 ? ` So did ${counted(leaks.gone.length - 1, "other")}.` : "";
    const name = link(nameOf(leaks.gone[0]), () => session.set({ tab: "leaks" }));
    findings.push(finding("good", name, ` grew in the baseline, and has stopped.${more}`));
  }
  if (!growing.length && !leaks.doubted)
    findings.push(
      finding(
        "good",
        `Nothing is growing. ${formatSize(leaks.left)} was ${leftPhrase(session.model)}.`,
      ),
    );
  return findings.slice(0, 2);
}

/** @param {Session} session */
function peakFinding(session) {
  const { peak } = session.model.data;
  if (!peak) return null;
  const { func } = session.model.frames[peak.frame];
  const show = () => {
    session.set({
      tab: "flame",
      metric: session.model.peakMetric?.name ?? session.state.metric,
      who: "",
      range: session.model.data.opening.range?.join(".") ?? "",
    });
    showInFlame(session, rowsOwnedBy(session, peak.frame), func.id);
  };
  const { range } = session.model.data.opening;
  const during = range ? ` from ${rangeText(session.model, range)}` : "";
  const when = peak.timeNs ? ` at ${formatTime(peak.timeNs)}` : "";
  return finding(
    "peak",
    link(func.name, show),
    make("span", "dim", ` ${session.model.place(peak.frame).replace(/.*\//, "")}`),
    ` answers for ${formatShare(peak.share, peak.bytes)} of the peak${during}:`,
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
  const warnings = data.warnings.join("\n");
  fill(
    part("facts"),
    make("h1", {}, data.title),
    make("span", "dim", data.run + (data.baseline ? `; against ${data.baseline.title}` : "")),
    warnings &&
      chip(data.complete ? counted(data.warnings.length, "warning") : "Incomplete", warnings),
    stale.length > 0 && chip("Source changed", `Newer than the capture: ${stale.join(", ")}`),
    data.filtered && chip("Filtered", "The command's options left some stacks out."),
  );
  const findings = data.leaks ? leakFindings(session, data.leaks) : [];
  fill(
    part("findings"),
    ...findings,
    ...(data.peak ? [peakFinding(session)] : largestFindings(session)),
  );
}
