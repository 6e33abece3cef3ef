/** What the Leaks tab says above its table: the findings, the lost blocks, and what a fix did. */

import { showHolders, showStacks } from "../actions.js";
import { curves } from "../data/amounts.js";
import { holderOf } from "../data/sites.js";
import { counted, formatChange, formatSize } from "../format.js";
import { amountsOf, isAsReported, matcherOf, shownFindings } from "../lines.js";
import { rangeText } from "../measure.js";
import { curveChart } from "./curve.js";
import { firstOf, link, make } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {CardRow, Cause, Finding, Lost, Outcome} from "../types.js" */
/** @import {Child} from "./dom.js" */

const MOST_CARDS = 10;
const MOST_LINES = 5;
const CURVE = { width: 170, height: 64, grows: true };

/** @type {(label: string, ...content: Child[]) => HTMLElement[]} */
const entry = (label, ...content) => [make("dt", {}, label), make("dd", {}, ...content)];

/**
 * A line's function, which selects it, and its place.
 * @param {Session} session
 * @param {number} frame
 */
const lineLink = (session, frame) => [
  link(session.model.frames[frame].func.name, () => session.select({ site: frame })),
  make("span", "dim", ` ${session.model.place(frame)} `),
];

/**
 * The same with its source.
 * @param {Session} session
 * @param {number} frame
 */
function placeOf(session, frame) {
  const statement = session.model.statement(frame);
  const { newer } = session.model.frames[frame].func.file;
  return [
    ...lineLink(session, frame),
    statement && make("code", {}, statement),
    statement && newer && make("span", "dim", " (this file has changed since the capture)"),
  ];
}

/**
 * @param {Session} session
 * @param {CardRow} row
 * @returns {Child[]}
 */
function contentOf(session, { style, text, frame }) {
  if (style === "place") return placeOf(session, frame);
  if (style === "gain") return [`${text} `, ...lineLink(session, frame)];
  return [style === "path" ? make("b", "holder", text) : text];
}

/**
 * What the finding gained in the reader's range or process.
 * @param {Session} session
 * @param {number} rank
 */
function narrowedEntry(session, rank) {
  const { model, range, process } = session;
  const amounts = !isAsReported(session) && amountsOf(session, "growth");
  if (!amounts) return [];
  const net = amounts.values.reduce(
    (sum, value, row) => (model.rowFindings[row] === rank ? sum + value : sum),
    0,
  );
  const when = range ? ` from ${rangeText(model, range)}` : "";
  const where = process < 0 ? "" : ` in process ${model.data.processes[process]?.label}`;
  return entry("net growth", make("b", "net", formatChange("bytes", net)), when, where);
}

/**
 * @param {Session} session
 * @param {number} rank
 */
function curveFigure(session, rank) {
  const { model, metric, who } = session;
  const values = session
    .keep("finding curves", [who], () =>
      curves(model, metric, who, (row) => model.rowFindings[row]),
    )
    .get(rank);
  const caption = values && `over the run, up to ${formatSize(Math.max(...values))}`;
  return (
    values &&
    make("figure", {}, curveChart(model, values, CURVE), make("figcaption", "dim", caption))
  );
}

/**
 * @param {Session} session
 * @param {Finding} finding
 * @param {number} rank
 */
function findingCard(session, finding, rank) {
  const rows = finding.card.flatMap((row) => entry(row.label, ...contentOf(session, row)));
  return make(
    "li",
    "card finding",
    make(
      "h2",
      {},
      make("span", "badge growing", `Leak ${rank + 1}`),
      finding.fate && make("span", "badge", finding.fate),
      make("span", "figures", finding.figures),
      make(
        "span",
        "graphs",
        make("span", "dim", "Flame graph of "),
        link("its stacks", () => showStacks(session, rank)),
        holderOf(finding) && make("span", "dim", " or "),
        holderOf(finding) && link("its holders", () => showHolders(session, rank)),
      ),
    ),
    make("dl", {}, ...narrowedEntry(session, rank), ...rows),
    curveFigure(session, rank),
  );
}

/** @param {Session} session */
export function findingCards(session) {
  const cards = firstOf(shownFindings(session), MOST_CARDS, ({ finding, rank }) =>
    findingCard(session, finding, rank),
  );
  const unlisted = session.model.data.leaks?.unlistedFindings ?? 0;
  const note =
    unlisted > 0 &&
    make("li", "dim", `${counted(unlisted, "smaller leak")} did not fit in the page.`);
  return cards.length > 0 && make("ol", {}, ...cards, note);
}

/**
 * @param {Session} session
 * @param {Lost} lost
 */
export function lostCard(session, lost) {
  const { line: matches } = matcherOf(session);
  const lines = lost.lines.filter(({ frame }) => matches(frame));
  const items = firstOf(lines, MOST_LINES, ({ frame, bytes, blocks, indirect }) =>
    make(
      "li",
      {},
      make("b", {}, formatSize(bytes)),
      ` in ${counted(blocks, "block")}${indirect ? ", indirectly," : ""} from `,
      ...placeOf(session, frame),
    ),
  );
  const scope =
    !isAsReported(session) && make("span", "dim", "(whatever range or process is chosen)");
  const note =
    lost.unlisted > 0 &&
    make("li", "dim", `${counted(lost.unlisted, "smaller line")} did not fit in the page.`);
  return (
    lines.length > 0 &&
    make(
      "section",
      { id: "lost", className: "card" },
      make("h2", {}, make("span", "badge growing", "Lost"), lost.sentence, scope),
      make("ul", {}, ...items, note),
    )
  );
}

/**
 * The baseline's source is not known, so a line of that run has only its place.
 * @param {Session} session
 * @param {Cause} cause
 */
function causeLine(session, cause) {
  const { model } = session;
  const { fate, frame, kept, inBaseline, figures, objection } = cause;
  const former = (/** @type {number} */ at) =>
    `${model.frames[at].func.name} (${model.place(at)} in the baseline)`;
  const place = (/** @type {number} */ at) => (inBaseline ? [former(at)] : placeOf(session, at));
  const kind = fate === "fixed" ? "gone" : objection ? "" : "growing";
  /** @type {(...content: Child[]) => HTMLElement} */
  const detail = (...content) => make("div", {}, ...content);
  return make(
    "li",
    {},
    make("span", `badge ${kind}`, fate),
    detail(
      ...place(frame),
      kept > 0 && kept !== frame && detail("probably kept at ", ...place(kept)),
      ...cause.stopped.map((at) => detail("stopped growing at ", former(at))),
      ...cause.began.map((at) => detail("began growing at ", ...placeOf(session, at))),
      make("div", "dim", figures, objection && `. Unconfirmed: ${objection}`),
    ),
  );
}

/**
 * @param {Session} session
 * @param {Outcome} outcome
 */
export const outcomeCard = (session, { headline, causes, doubt }) =>
  make(
    "section",
    { id: "outcome", className: "card" },
    make("h2", {}, `Against ${session.model.data.baseline?.title}: ${headline}`),
    make(
      "ul",
      {},
      ...firstOf(causes, MOST_CARDS, (cause) => causeLine(session, cause)),
      doubt && make("li", {}, doubt),
    ),
  );
