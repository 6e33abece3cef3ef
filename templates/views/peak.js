/** The Peak tab: the lines that made the peak, and how the RSS stands to the heap. */

import { rowsOwnedBy, showInFlame } from "../actions.js";
import { counted, formatCount, formatShare, formatSize } from "../format.js";
import { isAsReported, peakLines, selectedLine } from "../lines.js";
import { link, make, meter } from "./dom.js";
import { nameCell } from "./table.js";

/** @import {Session} from "../session.js" */
/** @import {Peak, PeakLine} from "../types.js" */
/** @import {Column, Listing} from "./table.js" */

/** A line with less of the peak is not what made it, and gets only its name. */
const DETAILED_SHARE = 0.01;
const ALWAYS_LISTED = 10;

/**
 * @param {Session} session
 * @returns {Column<PeakLine>[]}
 */
function columnsOf({ model, total }) {
  const nameOf = (/** @type {PeakLine} */ { frame }) => model.frames[frame].func.name;
  /** @param {PeakLine} line */
  const details = ({ frame, bytes, around }) =>
    bytes < total.value * DETAILED_SHARE
      ? []
      : [
          model.statement(frame) && make("div", {}, make("code", {}, model.statement(frame))),
          around && make("div", "dim", around),
        ];
  return [
    {
      id: "name",
      title: "Line",
      kind: "name",
      key: nameOf,
      cell: (line) => [...nameCell(nameOf(line), model.place(line.frame)), ...details(line)],
    },
    {
      id: "held",
      title: "Size",
      kind: "amount",
      key: ({ bytes }) => bytes,
      cell: ({ bytes }) => [
        meter(bytes / total.value),
        make("span", { title: String(bytes) }, formatSize(bytes)),
        make("span", "share", formatShare(bytes, total.value)),
      ],
    },
    {
      id: "blocks",
      title: "Blocks",
      kind: "number wide",
      key: ({ blocks }) => blocks,
      cell: ({ blocks }) => [formatCount(blocks)],
    },
  ];
}

/**
 * @param {Session} session
 * @param {Peak} peak
 * @returns {Listing<PeakLine>}
 */
export function peakListing(session, peak) {
  const { model, matches, total, state } = session;
  const [lines, selected] = [peakLines(session), selectedLine(session)];
  const rows = lines.filter(
    ({ frame, bytes }, rank) =>
      matches ||
      state.all ||
      rank < ALWAYS_LISTED ||
      bytes >= total.value * DETAILED_SHARE ||
      frame === selected,
  );
  const rest = matches ? 0 : rows.reduce((left, { bytes }) => left - bytes, total.value);
  const scope =
    !isAsReported(session) && make("span", "dim", "(whatever range or process is chosen) ");
  return {
    lead: [
      peak.doubt && make("div", "warning", peak.doubt),
      make(
        "section",
        { id: "rss", className: "card" },
        make("div", {}, make("b", {}, "Heap against RSS. "), scope, peak.rss),
      ),
    ],
    columns: columnsOf(session),
    rows,
    usualSort: "held",
    isSelected: ({ frame }) => frame === selected,
    select: ({ frame }) => session.select({ site: frame }),
    open: ({ frame }) => showInFlame(session, rowsOwnedBy(session, frame), model.functionOf[frame]),
    notes: [
      rest > 0 && `${formatSize(rest)} is in lines that are not listed.`,
      rows.length < lines.length &&
        link(`Show ${counted(lines.length - rows.length, "smaller line")}`, () =>
          session.set({ all: true }),
        ),
    ],
  };
}
