/** The table of functions, for the Functions tab and for the Compare tab. */

import { rowsOfFunction, showInFlame } from "../actions.js";
import { counted } from "../format.js";
import { isPartial } from "../totals.js";
import { make, meter } from "./dom.js";
import { comparedLines, pickedFunction } from "./subject.js";
import { nameCell } from "./table.js";

/** @import {FunctionRow} from "../data/functions.js" */
/** @import {Session} from "../session.js" */
/** @import {Column, Listing} from "./table.js" */

/**
 * @param {Session} session
 * @param {"own" | "total"} id
 * @param {string} title
 * @returns {Column<FunctionRow>}
 */
function amountColumn(session, id, title) {
  const { measure, total, table } = session;
  /** @param {FunctionRow} row */
  const text = (row) =>
    measure.mark(measure.format(row[id]), !table.isUnmerged && isPartial(session, row.func));
  const most = table.rows.reduce((found, row) => Math.max(found, Math.abs(row[id])), 0);
  return {
    id,
    title,
    kind: "amount",
    key: (row) => Math.abs(row[id]),
    cell: (row) =>
      row[id]
        ? [
            meter(row[id] / most, measure.signed ? (row[id] > 0 ? "up" : "down") : ""),
            make("span", { title: String(row[id]) }, text(row)),
            !measure.signed && make("span", "share", measure.share(row[id], total.value)),
          ]
        : [],
  };
}

/**
 * @param {Session} session
 * @returns {Column<FunctionRow>[]}
 */
function columnsOf(session) {
  const { measure, model } = session;
  const lines = measure.compared ? comparedLines(session) : null;
  /** @type {(id: string, title: string, key: (row: FunctionRow) => number) => Column<FunctionRow>} */
  const other = (id, title, key) => ({
    id,
    title,
    kind: "number wide",
    key,
    cell: (row) => [measure.formatOther(key(row))],
  });
  /** @type {Column<FunctionRow>[]} */
  const columns = [
    {
      id: "name",
      title: measure.metric.byPath ? "Step of a path" : "Function",
      kind: "name",
      key: ({ func }) => func.name,
      cell: ({ func }) =>
        nameCell(
          func.name,
          lines?.[func.id] && !func.signature ? model.place(lines[func.id]) : model.whereIs(func),
        ),
    },
    amountColumn(session, "own", measure.compared ? "Own change" : "Own"),
    amountColumn(session, "total", measure.compared ? "Total change" : "Total"),
  ];
  if (measure.compared)
    columns.push(
      other("before", "Before", (row) => row.totalOther),
      other("after", "After", (row) => row.totalOther + row.total),
    );
  else if (measure.noun)
    columns.push(
      other(
        "other",
        measure.byCount
          ? measure.metric.heading
          : `${measure.noun[0].toUpperCase()}${measure.noun.slice(1)}s`,
        (row) => row.totalOther,
      ),
    );
  return columns;
}

/**
 * @param {Session} session
 * @returns {Listing<FunctionRow>}
 */
export function functionsListing(session) {
  const { matches, table } = session;
  const selected = pickedFunction(session);
  const unlisted = (table.isUnmerged && session.comparison?.unlisted) || 0;
  const rows = table.rows
    .filter((row) => (row.own || row.total) && (!matches || matches.functions[row.func.id]))
    .sort((a, b) => Math.abs(b.total) - Math.abs(a.total));
  return {
    columns: columnsOf(session),
    rows,
    usualSort: "own",
    isSelected: ({ func }) => func === selected,
    select: ({ func }) => session.select({ func: func.id }),
    open: ({ func }) => showInFlame(session, rowsOfFunction(session, func.id), func.id),
    notes: [
      unlisted > 0 &&
        `${counted(unlisted, "more function")} changed by less, and did not fit in the page.`,
      !rows.length && "No function has anything in this selection.",
      !table.isUnmerged &&
        rows.some(({ func }) => isPartial(session, func)) &&
        `${session.measure.signed ? "~ means partial" : "≥ means at least"}: the function is also in merged frames. The whole run's figures are exact.`,
    ],
  };
}
