/** The Leaks tab: lines of the user's code, ranked by growth. */

import { rowsOwnedBy, showInFlame } from "../actions.js";
import { curves } from "../data/amounts.js";
import { counted, formatChange, formatSize } from "../format.js";
import { curveChart } from "./curve.js";
import { link, make } from "./dom.js";
import { nameCell } from "./table.js";

/** @import {Session} from "../session.js" */
/** @import {Leaks, Site} from "../types.js" */
/** @import {Column, Listing} from "./table.js" */

/** @param {Site} site */
export const verdictBadge = ({ verdict }) =>
  make("span", verdict === "growing" ? "badge growing" : "badge", verdict);

/**
 * @param {Session} session
 * @param {Leaks} leaks
 * @returns {Column<Site>[]}
 */
function columnsOf(session, leaks) {
  const { model } = session;
  const byOwner = session.keep("owner curves", [], () =>
    curves(model, session.metric, "", (row) => model.forest.rowOwners[row]),
  );
  const nameOf = (/** @type {Site} */ site) => model.frames[site.frame].func.name;
  /** @param {Site} site */
  const chart = (site) => {
    const values = byOwner.get(site.frame);
    return values && curveChart(model, values, { width: 110, height: 20, grows: site.growth > 0 });
  };
  /** @type {(Column<Site> | false)[]} */
  const columns = [
    leaks.judged && {
      id: "rank",
      title: "Shape",
      kind: "shape",
      key: (site) => -leaks.sites.indexOf(site),
      cell: (site) => [verdictBadge(site)],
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
    leaks.judged && {
      id: "growth",
      title: "Growth",
      kind: "number wide",
      key: (site) => site.growth,
      cell: (site) => [
        site.growth > 0 && make("b", "up", `${formatChange("bytes", site.perSecond)}/s`),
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
 * @returns {Listing<Site>}
 */
export function leaksListing(session, leaks) {
  const { model, matches, state, site: selected } = session;
  const rows = leaks.sites.filter((site) =>
    matches ? matches.frames[site.frame] : state.all || site.notable,
  );
  const hidden = matches ? 0 : leaks.sites.length - rows.length;
  /** @param {Site} site */
  const select = (site) => session.select({ site: site.frame });
  return {
    columns: columnsOf(session, leaks),
    rows,
    usualSort: leaks.judged ? "rank" : "left",
    isSelected: (site) => site === selected,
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
      ...leaks.gone.map(
        (frame) =>
          `${model.frames[frame].func.name} (${model.place(frame)}) grew in the baseline, and does not now.`,
      ),
      ...leaks.advice,
    ],
  };
}
