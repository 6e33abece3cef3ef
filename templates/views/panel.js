/** The side panel: the selection's amount, curve, source, stack, callers and callees. */

import { rowsOwnedBy, showInFlame, zoomTo } from "../actions.js";
import { curves, heaviestRow, sumAmounts } from "../data/amounts.js";
import { unwind } from "../data/model.js";
import { foldName } from "../flame/labels.js";
import { formatCount, formatIn } from "../format.js";
import { isPartialBar, neighboursOf, totalOf } from "../totals.js";
import { clipped } from "./clipped.js";
import { curveChart } from "./curve.js";
import { fill, firstOf, link, make, meter, part } from "./dom.js";
import { verdictBadge } from "./leaks.js";
import { subjectOf } from "./subject.js";
import { nameCell } from "./table.js";

/** @import {Func, Model} from "../data/model.js" */
/** @import {Session} from "../session.js" */
/** @import {Child} from "./dom.js" */
/** @import {Subject} from "./subject.js" */

const SOURCE_REACH = 3;
const MOST_NEIGHBOURS = 4;
const MOST_STACK_LINES = 40;

/** @type {(title: string, ...content: Child[]) => HTMLElement} */
const section = (title, ...content) => make("section", {}, make("h3", {}, title), ...content);

/**
 * @param {Session} session
 * @param {Subject} subject
 */
function curveSection(session, { rows, frame, func }) {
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
    grows: !!session.sites.get(frame)?.growth,
  };
  const title = sampled
    ? "Over time"
    : `Held over time, up to ${formatIn("bytes", Math.max(...values))}`;
  return section(func?.isMerged ? `${title} (partial)` : title, curveChart(model, values, look));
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
  const known = numbers.filter((n) => n > first && n < end);
  const isWritten = (/** @type {number} */ n) => n === line || lines[n].trim() !== "";
  const shown = known.slice(known.findIndex(isWritten), known.findLastIndex(isWritten) + 1);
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
  /** @type {{name: string, place?: string}[]} */
  const lines = [];
  for (let at = 0, end = 1; at < frames.length; at = end++) {
    while (at > 0 && isForeign(at) && isForeign(end)) end++;
    if (end - at > 1) {
      lines.push({ name: foldName(model, frames.slice(at, end), end - at) });
      continue;
    }
    while (frames[end] === frames[at]) end++;
    const name =
      model.frames[frames[at]].func.name + (end - at > 1 ? ` ×${formatCount(end - at)}` : "");
    lines.push({ name, place: model.place(frames[at]) });
  }
  return firstOf(lines, MOST_STACK_LINES, ({ name, place }) =>
    place === undefined ? make("li", "dim", name) : make("li", {}, ...nameCell(name, place)),
  );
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
 * @param {boolean} isForBar which has only some of the function's stacks
 */
function neighbourSections(session, func, isForBar) {
  const { callers, callees } = neighboursOf(session, func);
  /** @type {Record<string, typeof callers>} */
  const sides =
    func.origin === "reference"
      ? { Holder: callers, Contents: callees }
      : { Callers: callers, Callees: callees };
  return Object.entries(sides).map(([title, list]) => {
    /** @param {(typeof list)[number]} neighbour */
    const line = ({ func: other, value, isPartial }) =>
      make(
        "li",
        {},
        link(nameCell(other.name, session.model.whereIs(other))[0], () =>
          session.select({ func: other.id }),
        ),
        meter(value / list[0].value),
        make(
          "span",
          { title: String(value) },
          session.measure.qualify(session.measure.format(value), isPartial),
        ),
      );
    const lines = firstOf(list, MOST_NEIGHBOURS, line);
    return (
      list.length > 0 &&
      section(
        isForBar ? `${title}, in all stacks` : title,
        make("ul", { className: "neighbours", id: title.toLowerCase() }, ...lines),
      )
    );
  });
}

/**
 * A bar has all that passes through it in one stack, and a line of the leak report what it answers
 * for in every stack. The header and the Leaks tab give the second.
 * @param {Session} session
 * @param {Subject} subject
 */
function lineShare(session, { bar, frame }) {
  const { model, measure, amounts, total, comparison } = session;
  if (!bar || comparison || !model.sites.has(frame)) return null;
  const { value } = sumAmounts(amounts, rowsOwnedBy(session, frame));
  if (!value || value === bar.value) return null;
  const share = measure.share(value, total.value);
  const amount = measure.format(value) + (share && ` (${share})`);
  return make(
    "p",
    { id: "line-share", className: "dim" },
    frame === model.data.importsFrame
      ? `All imports together have ${amount}.`
      : `The line answers for ${amount}: in all stacks, without imports or your other lines below it.`,
  );
}

/**
 * @param {Session} session
 * @param {Subject} subject
 */
function summary(session, subject) {
  const { name, place, frame, rows, bar, func } = subject;
  const { model, measure, total } = session;
  const amount = func
    ? totalOf(session, func)
    : { ...sumAmounts(session.amounts, rows), isPartial: !!bar && isPartialBar(session, bar) };
  const share = measure.share(amount.value, total.value);
  const site = !session.comparison && !func && session.sites.get(frame);
  const { id } = model.frames[frame].func;
  const caption = make(
    "b",
    { id: "picked" },
    measure.qualify(measure.caption(amount), amount.isPartial),
  );
  caption.dataset.value = String(amount.value);
  return [
    make("h2", {}, name),
    make(
      "div",
      "place",
      clipped(place, "dim"),
      bar
        ? link("Zoom to this frame", () => zoomTo(session, bar))
        : link("Show in the flame graph", () => showInFlame(session, rows, id)),
    ),
    make("p", {}, caption, ` ${measure.phrase(model, session.range)}`, share && ` (${share})`),
    site &&
      site.verdict &&
      model.data.leaks?.judged &&
      make("p", {}, verdictBadge(site), ` ${site.reason}`),
    lineShare(session, subject),
  ];
}

/** @param {Session} session */
export function showPanel(session) {
  const panel = part("panel");
  const subject = session.state.tab === "info" ? null : subjectOf(session);
  panel.hidden = !subject;
  if (!subject) return;
  if (panel.querySelector("h2")?.textContent !== subject.name) panel.scrollTop = 0;
  const { func } = session.model.frames[subject.frame];
  const around =
    func.origin === "none" || session.listsLines
      ? []
      : neighbourSections(session, func, !!subject.bar);
  fill(
    panel,
    ...summary(session, subject),
    ...around,
    sourceSection(session.model, subject.frame),
    curveSection(session, subject),
    func.signature && section("Full name", make("code", "signature", func.signature)),
    stackSection(session, subject),
  );
}
