/** The line above the view, with the selection's total, and the one below, with what is not shown. */

import { baselineRange, resolveWho } from "../data/amounts.js";
import { growsIn } from "../data/sites.js";
import { counted, formatCount, formatSize, formatTime } from "../format.js";
import { isAsReported, leakLines } from "../lines.js";
import { phraseOf, rangeText } from "../measure.js";
import { colourKey } from "./colours.js";
import { fill, link, make, part } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {Data, Leaks} from "../types.js" */

/**
 * Why nothing is known of what held memory in the selection; "" if something is.
 * @param {Session} session
 */
function censusGap({ model, metric, range, who, isPart, comparedSeries }) {
  if (!metric.byPath) return "";
  if (isPart) return "A census tells what holds memory by process, and not by thread or by leak.";
  const { firstCensus } = resolveWho(model, who).scope;
  if (firstCensus < 0)
    return "No census was taken in this process, so what held its memory is unknown.";
  const unknown = "had been taken by the end of this range, so what held the memory is unknown.";
  if (range && range[1] < firstCensus)
    return `No census ${unknown} The first is at ${formatTime(model.data.buckets[firstCensus].endNs)}.`;
  const before = comparedSeries && baselineRange(comparedSeries, range);
  const isEarly = before && before[1] < comparedSeries.before.firstCensus;
  return isEarly ? `In the baseline, no census ${unknown}` : "";
}

/**
 * @param {Session} session
 * @param {Leaks} leaks
 */
function growthSentence({ model, process }, { sentence, unlistedFindings }) {
  const worker = model.data.workers.find((each) => each.process === process);
  const count = model.findings.filter((finding) => growsIn(finding, process)).length;
  if (!model.findings.length) return sentence;
  if (!worker) return `${counted(count + unlistedFindings, "leak")}: ${sentence}`;
  if (count) return `${counted(count, "leak")} in process ${worker.name}.`;
  if (!worker.judged) return `Process ${worker.name} ran too briefly to judge.`;
  const extent = worker.ending === "complete" ? "" : ", as far as it was recorded";
  return `No leak is seen in process ${worker.name}${extent}.`;
}

/**
 * @param {Session} session
 * @param {Leaks} leaks
 */
function leaksLine(session, leaks) {
  const { model, range, hasOwnRange } = session;
  const sum = leakLines(session).reduce((found, line) => found + line.left, 0);
  const left = isAsReported(session) ? leaks.left : sum;
  const metric = model.metric(leaks.metric) ?? session.metric;
  const judged = model.data.opening.range
    ? `the time from ${rangeText(model, model.data.opening.range)}`
    : "the whole run";
  return [
    make("b", {}, growthSentence(session, leaks)),
    (isAsReported(session) || !session.matches) &&
      ` ${isAsReported(session) ? "In all," : "Of these lines,"} ${formatSize(left)} was ${phraseOf(model, metric, range)}.`,
    hasOwnRange && leaks.judged && ` Findings and shapes are of ${judged}.`,
  ];
}

/** @param {Session} session */
function againstText({ model, comparedSeries, range }) {
  const { title, run } = model.data.baseline ?? {};
  if (!comparedSeries || !range) return `, against ${title} (${run})`;
  const buckets = baselineRange(comparedSeries, range);
  if (!buckets) return `, against nothing: ${title} had ended`;
  const { endsNs } = comparedSeries.before;
  const times = [endsNs[buckets[0] - 1] ?? 0, endsNs[buckets[1]]].map((ns) => formatTime(ns, 2));
  return `, against ${title} from ${times.join(" to ")}`;
}

/** @param {Session} session */
function totalLine(session) {
  const { model, measure, total, range, state, who, comparison } = session;
  const { leaks, processes, peak } = model.data;
  if (state.tab === "leaks" && leaks) return leaksLine(session, leaks);
  if (state.tab === "peak" && peak && isAsReported(session))
    return [
      make("b", {}, peak.height),
      peak.isBound && " For several processes it is an upper bound.",
    ];
  const gap = censusGap(session);
  if (gap) return [make("b", { id: "no-census" }, gap)];
  const everything = link("Show all stacks", () => session.set({ who: "" }));
  const amount = make(
    "b",
    { id: "total", title: formatCount(total.value) },
    measure.caption(total),
  );
  amount.dataset.value = String(total.value);
  const isBound = measure.metric.rule === "peak" && processes.length > 0 && who[0] !== "p";
  return [
    amount,
    ` ${measure.phrase(model, range)}`,
    measure.metric.rule === "peak" && session.isPart && " of all threads",
    isBound && " (an upper bound)",
    who[0] === "f" && `, in the stacks of leak ${Number(who.slice(1)) + 1}. `,
    who[0] === "f" && everything,
    measure.compared && againstText(session),
    comparison?.suppresses && ", without what is suppressed",
  ];
}

/** @param {Data} data */
function mergedText({ merged, buckets }) {
  const parts = [
    merged.nodes && counted(merged.nodes, "small frame"),
    merged.threads && `${counted(merged.threads, "thread")} into “(other threads)”`,
    merged.snapshots &&
      `${counted(merged.snapshots, "snapshot")} into ${counted(buckets.length, "bucket")}`,
  ].filter(Boolean);
  const lowers = merged.nodes ? " Figures are exact unless marked." : "";
  return parts.length > 0 && `Merged ${parts.join(", ")}.${lowers}`;
}

/** @param {Data} data */
function sourceText({ files, merged }) {
  if (!files.some((file) => Object.keys(file.lines).length))
    return "No source code is in this file.";
  return `This file includes source code${merged.sourceLines ? ", but not every line" : ""}.`;
}

/** @param {Session} session */
export function showStatus(session) {
  const { state } = session;
  const { data } = session.model;
  part("status").hidden = state.tab === "info";
  fill(part("caption"), ...totalLine(session));
  document.body.classList.toggle("unknown", state.tab !== "info" && censusGap(session) !== "");
  const folded = /** @type {const} */ (["libraries", "imports", "recursion"]).filter(
    (name) => state[name] && (name !== "imports" || session.hasImports),
  );
  const everything = () =>
    session.set({ libraries: false, imports: false, recursion: false, opened: "" });
  const graphs = state.tab === "flame" || state.tab === "compare";
  fill(part("colour-key"), ...(graphs ? colourKey(session) : []));
  fill(
    part("footer"),
    graphs &&
      folded.length > 0 &&
      make("span", {}, `Folded: ${folded.join(", ")}. `, link("Show everything", everything)),
    graphs &&
      !folded.length &&
      !data.allFrames &&
      make("span", {}, `Interpreter frames need ${data.allFramesFlag}.`),
    make("span", { id: "merged" }, mergedText(data)),
    make("span", {}, sourceText(data)),
    make("span", "version", `tracekit ${data.version}`),
  );
}
