/** The side panel: the selection's amount, curve, source, stack, callers and callees. */

import { heaviestRow, showInFlame, zoomTo } from "../actions.js";
import { curves, sumAmounts } from "../data/amounts.js";
import { neighbours } from "../data/functions.js";
import { unwind } from "../data/model.js";
import { foldName } from "../flame/labels.js";
import { counted, formatCount, formatIn } from "../format.js";
import { curveChart } from "./curve.js";
import { fill, link, make, meter, part } from "./dom.js";
import { verdictBadge } from "./leaks.js";
import { subjectOf } from "./subject.js";
import { nameCell } from "./table.js";

/** @import {Func, Model} from "../data/model.js" */
/** @import {Session} from "../session.js" */
/** @import {Child} from "./dom.js" */
/** @import {Subject} from "./subject.js" */

const SOURCE_REACH = 3;
const MOST_NEIGHBOURS = 6;
const MOST_STACK_LINES = 40;

/** @type {(title: string, ...content: Child[]) => HTMLElement} */
const section = (title, ...content) => make("section", {}, make("h3", {}, title), ...content);

/**
 * @param {Session} session
 * @param {Subject} subject
 */
function curveSection(session, { rows, frame }) {
  const { model, metric, who, comparison } = session;
  if (comparison || model.data.buckets.length < 2) return null;
  const sampled = metric.timeline === "samples" && metric;
  const values = session.keep("curve", [rows, sampled, who], () =>
    curves(model, metric, who, (row) => rows[row] - 1).get(0),
  );
  if (!values?.some(Boolean)) return null;
  const look = {
    width: part("panel").clientWidth - 32,
    height: 48,
    grows: !!model.sites.get(frame)?.growth,
  };
  return section(
    sampled ? "Over time" : `Held over time, up to ${formatIn("bytes", Math.max(...values))}`,
    curveChart(model, values, look),
  );
}

/**
 * @param {Model} model
 * @param {number} frame
 */
function sourceSection(model, frame) {
  const { func, line } = model.frames[frame];
  const { lines, newer } = func.file;
  if (lines[line] === undefined) return null;
  const numbers = Array.from({ length: 2 * SOURCE_REACH + 1 }, (_, i) => line - SOURCE_REACH + i);
  const first = numbers.findLast((n) => n < line && lines[n] === undefined) ?? 0;
  const end = numbers.find((n) => n > line && lines[n] === undefined) ?? Infinity;
  const shown = numbers.filter((n) => n > first && n < end);
  const indent = Math.min(...shown.filter((n) => lines[n]).map((n) => lines[n].search(/\S|$/)));
  const rows = shown.map((n) =>
    make(
      "div",
      n === line ? "here" : "",
      make("i", {}, String(n)),
      make("span", {}, lines[n].slice(indent)),
    ),
  );
  return section(
    "Source",
    newer &&
      make("p", "warning", "This file is newer than the capture, so the line may have moved."),
    make("div", "source", ...rows),
  );
}

/**
 * A line for each frame; one for a recursion, and one for a chain of library frames if folded.
 * @param {Session} session
 * @param {number[]} frames innermost first
 */
function stackLines(session, frames) {
  const { model } = session;
  const isForeign = (/** @type {number} */ at) =>
    session.state.libraries &&
    at < frames.length &&
    !["mine", "reference", "none"].includes(model.frames[frames[at]].func.origin);
  const lines = [];
  let at = 0;
  for (let end = 1; at < frames.length && lines.length < MOST_STACK_LINES; at = end++) {
    while (at > 0 && isForeign(at) && isForeign(end)) end++;
    if (end - at > 1) {
      lines.push(make("li", "dim", foldName(model, frames.slice(at, end))));
      continue;
    }
    while (frames[end] === frames[at]) end++;
    const name =
      model.frames[frames[at]].func.name + (end - at > 1 ? ` ×${formatCount(end - at)}` : "");
    lines.push(make("li", {}, ...nameCell(name, model.place(frames[at]))));
  }
  return at < frames.length
    ? [...lines, make("li", "dim", counted(frames.length - at, "more frame"))]
    : lines;
}

/**
 * @param {Session} session
 * @param {Subject} subject
 */
function stackSection(session, { rows }) {
  const { model, forest } = session;
  const row = heaviestRow(session, rows);
  if (row < 0) return null;
  const frames = unwind(forest, forest.rowStacks[row]);
  const copy = link("Copy stack", async () => {
    const lines = frames.map((frame) => {
      const { name, signature } = model.frames[frame].func;
      return `${signature || name}  ${model.place(frame)}\n`;
    });
    copy.textContent = await navigator.clipboard.writeText(lines.join("")).then(
      () => "Copied",
      () => "Not allowed",
    );
  });
  const made = section(
    "Heaviest stack, innermost first",
    make("ol", "stack", ...stackLines(session, frames)),
  );
  made.firstElementChild?.append(copy);
  return made;
}

/**
 * @param {Session} session
 * @param {Func} func
 */
function neighbourSections(session, func) {
  const { model, forest, amounts, measure } = session;
  const { callers, callees } = neighbours(model, forest, amounts, func);
  /** @type {Record<string, typeof callers>} */
  const sides =
    func.origin === "reference"
      ? { Holder: callers, Contents: callees }
      : { Callers: callers, Callees: callees };
  return Object.entries(sides).map(([title, list]) => {
    const lines = list.slice(0, MOST_NEIGHBOURS).map(({ func: { id, name }, value }) =>
      make(
        "li",
        {},
        link(name, () => session.select({ func: id })),
        meter(value / list[0].value),
        make("span", {}, measure.format(value)),
      ),
    );
    const more =
      list.length > lines.length &&
      make("li", "dim", `${formatCount(list.length - lines.length)} more`);
    return (
      list.length > 0 &&
      section(
        `${title} of ${func.name}`,
        make("ul", { className: "neighbours", id: title.toLowerCase() }, ...lines, more),
      )
    );
  });
}

/**
 * @param {Session} session
 * @param {Subject} subject
 */
function summary(session, { name, place, frame, rows, bar, func }) {
  const { model, measure, total } = session;
  const exact = func && session.table.rows.find((row) => row.func === func);
  const amount = exact
    ? { value: exact.total, other: exact.totalOther }
    : sumAmounts(session.amounts, rows);
  const share = measure.share(amount.value, total.value);
  const site = !session.comparison && !func && model.sites.get(frame);
  const { signature, id } = model.frames[frame].func;
  const caption = make("b", { id: "picked" }, measure.caption(amount));
  caption.dataset.value = String(amount.value);
  return [
    make("h2", {}, name),
    signature && make("code", "signature", signature),
    place && make("div", "dim", place),
    make("p", {}, caption, ` ${measure.phrase(model, session.range)}`, share && ` (${share})`),
    site && model.data.leaks?.judged && make("p", {}, verdictBadge(site), ` ${site.reason}`),
    make(
      "p",
      {},
      bar
        ? link("Zoom to this frame", () => zoomTo(session, bar))
        : link("Show in the flame graph", () => showInFlame(session, rows, id)),
    ),
  ];
}

/** @param {Session} session */
export function showPanel(session) {
  const panel = part("panel");
  const subject = session.state.tab === "info" ? null : subjectOf(session);
  panel.hidden = !subject;
  if (!subject) return;
  const { func } = session.model.frames[subject.frame];
  const around =
    func.origin === "none" || session.state.tab === "leaks" ? [] : neighbourSections(session, func);
  fill(
    panel,
    ...summary(session, subject),
    curveSection(session, subject),
    sourceSection(session.model, subject.frame),
    ...around,
    stackSection(session, subject),
  );
}
