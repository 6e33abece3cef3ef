/** The Leaks tab: the findings, and the lines of the user's code ranked by growth. */

import { rowsOwnedBy, showInFlame } from "../actions.js";
import { counted, formatChange, formatSize } from "../format.js";
import { leakLines, lineCurves, selectedLine } from "../lines.js";
import { findingCards, lostCard, outcomeCard } from "./cards.js";
import { curveChart } from "./curve.js";
import { link, make } from "./dom.js";
import { nameCell } from "./table.js";
import { workersCard } from "./workers.js";

/** @import {LeakLine} from "../lines.js" */
/** @import {Session} from "../session.js" */
/** @import {Leaks, Site} from "../types.js" */
/** @import {Column, Listing} from "./table.js" */

/** In a range or a process, these may be other lines than the program found notable. */
const ALWAYS_LISTED = 5;

/** @param {Site} site */
export const verdictBadge = ({ verdict }) =>
  make("span", verdict === "growing" ? "badge growing" : "badge", verdict);

/**
 * @param {Session} session
 * @param {Leaks} leaks
 * @param {LeakLine[]} rows in rank order
 * @returns {Column<LeakLine>[]}
 */
function columnsOf(session, leaks, rows) {
  const { model } = session;
  const byOwner = lineCurves(session);
  const nameOf = (/** @type {Site} */ site) => model.frames[site.frame].func.name;
  /** @param {Site} site */
  const chart = (site) => {
    const values = byOwner.get(site.frame);
    return values && curveChart(model, values, { width: 110, height: 20, grows: site.growth > 0 });
  };
  /** @type {(Column<LeakLine> | false)[]} */
  const columns = [
    leaks.judged && {
      id: "rank",
      title: "Shape",
      kind: "shape",
      key: (site) => -rows.indexOf(site),
      cell: (site) => [site.verdict && verdictBadge(site)],
    },
    {
      id: "name",
      title: "Line",
      kind: "name",
      key: nameOf,
      cell: (site) => [
        ...nameCell(nameOf(site), model.place(site.frame)),
        site.baseline &&
          site.baseline !== "unchanged" &&
          make(
            "span",
            `badge ${site.baseline}`,
            site.baseline === "new" ? "new" : "stopped growing",
          ),
        leaks.judged && make("div", "dim", site.reason),
      ],
    },
    byOwner.size > 0 &&
      model.data.buckets.length > 1 && {
        id: "curve",
        title: "Over time",
        kind: "chart wide",
        cell: (site) => [chart(site)],
      },
    rows.some(({ change }) => change !== undefined) && {
      id: "change",
      title: "Net in range",
      kind: "number",
      key: ({ change = 0 }) => change,
      cell: ({ change = 0 }) => [
        change !== 0 && make("b", change > 0 ? "up" : "", formatChange("bytes", change)),
      ],
    },
    leaks.judged &&
      !session.hasOwnRange && {
        id: "growth",
        title: "Growth",
        kind: "number wide",
        key: (site) => site.growth,
        cell: (site) => [
          site.growth > 0 &&
            make(
              "b",
              "up",
              leaks.hasRates
                ? `${formatChange("bytes", site.perSecond)}/s`
                : formatChange("bytes", site.growth),
            ),
        ],
      },
    {
      id: "left",
      title: "Left",
      kind: "number",
      key: (site) => site.left,
      cell: (site) => [formatSize(site.left)],
    },
    {
      id: "most",
      title: "Most",
      kind: "number wide",
      key: (site) => site.most,
      cell: (site) => [formatSize(site.most)],
    },
  ];
  return columns.filter((column) => column !== false);
}

/**
 * @param {Session} session
 * @param {Leaks} leaks
 * @returns {Listing<LeakLine>}
 */
export function leaksListing(session, leaks) {
  const { model, matches, state } = session;
  const [lines, selected] = [leakLines(session), selectedLine(session)];
  const rows = lines.filter(
    ({ notable, frame }, rank) =>
      matches || state.all || notable || rank < ALWAYS_LISTED || frame === selected,
  );
  const hidden = lines.length - rows.length;
  /** @param {Site} site */
  const select = (site) => session.select({ site: site.frame });
  return {
    lead: [
      leaks.outcome && !matches && outcomeCard(session, leaks.outcome),
      findingCards(session),
      leaks.lost && lostCard(session, leaks.lost),
      !matches && workersCard(session),
    ],
    columns: columnsOf(session, leaks, rows),
    rows,
    usualSort: lines[0]?.change !== undefined ? "change" : leaks.judged ? "rank" : "left",
    isSelected: (site) => site.frame === selected,
    select,
    open: (site) => {
      select(site);
      showInFlame(session, rowsOwnedBy(session, site.frame), model.functionOf[site.frame]);
    },
    notes: [
      hidden > 0 &&
        link(`Show ${counted(hidden, "smaller site")}`, () => session.set({ all: true })),
      state.all &&
        leaks.unlisted > 0 &&
        `${counted(leaks.unlisted, "still smaller site")} did not fit in the page.`,
      leaks.suppressed > 0 &&
        `${formatSize(leaks.suppressed)} suppressed: ${leaks.rules
          .map(({ pattern, bytes }) => `leak:${pattern} (${formatSize(bytes)})`)
          .join(", ")}.`,
      ...leaks.advice,
    ],
  };
}
