/** The processes of a run: which of them grow, and how each ended. */

import { counted, formatChange, formatSize, formatTime } from "../format.js";
import { firstOf, link, make } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {Worker} from "../types.js" */

const MOST_WORKERS = 6;

/**
 * @param {Session} session
 * @param {Worker} worker
 */
function growthOf({ model }, { process }) {
  const shares = model.findings.flatMap((finding) => finding.shares);
  return shares.reduce((sum, share) => (share.process === process ? sum + share.growth : sum), 0);
}

/**
 * @param {Session} session
 * @param {Worker & {growth: number}} worker
 */
function workerLine(
  session,
  { process, name, file, growth, judged, left, peak, ending, state, endNs },
) {
  const isChosen = process === session.process;
  const choose = () => session.set({ who: isChosen ? "" : `p${process}` }, { pick: null });
  const isCut = ending !== "complete" && ending !== "unmarked";
  return make(
    "li",
    { title: file, ariaCurrent: `${isChosen}` },
    session.model.data.processes[process] ? link(name, choose) : make("span", {}, name),
    growth > 0
      ? make("span", "badge growing", `growing, ${formatChange("bytes", growth)}`)
      : make("span", "dim", judged ? "no leak seen" : "not judged"),
    make("span", {}, `${formatSize(left)} left`),
    make("span", "wide", `peak ${formatSize(peak)}`),
    make("span", isCut ? "state cut" : "state dim", `until ${formatTime(endNs)}, ${state}`),
  );
}

/**
 * Those that grow come first, and then those that may have been cut short, the earliest first.
 * @param {Session} session
 */
export function workersCard(session) {
  const { workers, processes } = session.model.data;
  const cutAt = (/** @type {Worker} */ { ending, endNs }) =>
    ending === "complete" ? Number.MAX_VALUE : endNs;
  const ranked = workers
    .map((worker) => ({ ...worker, growth: growthOf(session, worker) }))
    .sort((a, b) => b.growth - a.growth || cutAt(a) - cutAt(b));
  const some = workers.length < processes.length ? `, of which ${workers.length} are listed` : "";
  return (
    workers.length > 0 &&
    make(
      "section",
      { id: "workers", className: "card" },
      make("h2", {}, counted(processes.length, "process", "processes"), some),
      make("ul", {}, ...firstOf(ranked, MOST_WORKERS, (worker) => workerLine(session, worker))),
    )
  );
}
