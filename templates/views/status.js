/** The line above the view, with the selection's total, and the one below, with what is not shown. */

import { counted, formatCount, formatSize } from "../format.js";
import { leftPhrase } from "../measure.js";
import { colourKey } from "./colours.js";
import { fill, link, make, part } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {Data} from "../types.js" */

/** @param {Session} session */
function totalLine({ model, measure, total, range, state, who, comparison }) {
  const { leaks, processes, baseline } = model.data;
  if (state.tab === "leaks" && leaks)
    return [
      make("b", {}, leaks.sentence),
      ` In all, ${formatSize(leaks.left)} was ${leftPhrase(model)}.`,
    ];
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
    measure.metric.rule === "peak" && who[0] === "t" && " of all threads",
    isBound && " (an upper bound)",
    measure.compared && `, against ${baseline?.title}`,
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
