/** A table that sorts by its headings and has one selected row. */

import { counted } from "../format.js";
import { clipped } from "./clipped.js";
import { fill, link, make } from "./dom.js";

/** @import {Session} from "../session.js" */
/** @import {Child} from "./dom.js" */

const PAGE_ROWS = 100;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} id
 * @property {string} title
 * @property {string} [kind] its cells' class
 * @property {(row: Row) => number | string} [key] numbers sort from the largest, text from A
 * @property {(row: Row) => Child[]} cell
 */

/**
 * @template Row
 * @typedef {object} Listing
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {string} usualSort
 * @property {(row: Row) => boolean} isSelected
 * @property {(row: Row) => void} select
 * @property {(row: Row) => void} open
 * @property {Child[]} [lead] for above the rows
 * @property {Child[]} notes for below the rows
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>["key"]} key
 * @param {boolean} reversed
 */
function sorted(rows, key, reversed) {
  const keyed = rows.map((row) => ({ row, key: key?.(row) ?? 0 }));
  keyed.sort((a, b) =>
    typeof a.key === "string" ? a.key.localeCompare(String(b.key)) : Number(b.key) - a.key,
  );
  return (reversed ? keyed.reverse() : keyed).map(({ row }) => row);
}

export class Table {
  #shown = PAGE_ROWS;
  /** The selection that was last brought into view. */
  #revealed = "";
  #tab = "";
  /** @type {Listing<any> | null} */
  #listing = null;

  /**
   * @param {Session} session
   * @param {HTMLElement} element
   */
  constructor(session, element) {
    this.session = session;
    this.element = element;
  }

  /**
   * @param {string} key
   * @returns {boolean} whether the key means something here
   */
  press(key) {
    if (!this.#listing?.rows.length) return false;
    const { rows, isSelected, select, open } = this.#listing;
    const at = rows.findIndex(isSelected);
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 }[key];
    const next = Math.min(Math.max(at + (step ?? 0), 0), rows.length - 1);
    if (step) select(rows[next]);
    else if (key === "Enter") open(rows[next]);
    else return false;
    this.#reveal();
    return true;
  }

  /**
   * While there is a search, the rows are its matches.
   * @param {1 | -1} step
   */
  stepMatch(step) {
    if (!this.#listing?.rows.length) return;
    const { rows, isSelected, select } = this.#listing;
    const at = this.session.pick ? rows.findIndex(isSelected) : -1;
    select(rows.at(at < 0 ? Math.min(step, 0) : (at + step) % rows.length));
    this.#reveal();
  }

  #reveal() {
    this.element.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @template Row
   * @param {Listing<Row>} listing
   */
  show(listing) {
    const { columns, isSelected, select, open, notes } = listing;
    const { sort } = this.session.state;
    const reversed = sort.startsWith("-");
    const by =
      columns.find(({ id }) => id === sort.replace("-", "")) ??
      columns.find(({ id }) => id === listing.usualSort);
    const rows = sorted(listing.rows, by?.key, reversed);
    this.#listing = { ...listing, rows };
    const { pick } = this.session.state;
    const isNewPick = pick !== "" && pick !== this.#revealed;
    this.#revealed = pick;
    if (isNewPick) this.#shown = Math.max(this.#shown, rows.findIndex(isSelected) + 1);
    const headings = columns.map((column) => {
      const onclick = () =>
        this.session.set({ sort: column === by && !reversed ? `-${column.id}` : column.id });
      const ariaSort = column === by ? (reversed ? "ascending" : "descending") : null;
      const title = column.key
        ? make("button", { id: `sort-${column.id}`, onclick }, column.title)
        : column.title;
      return make("th", { className: column.kind ?? "", ariaSort }, title);
    });
    const lines = rows.slice(0, this.#shown).map((row) =>
      make(
        "tr",
        {
          ariaSelected: `${isSelected(row)}`,
          onclick: (event) => (event.detail === 2 ? open : select)(row),
        },
        ...columns.map(({ kind, cell }) => make("td", kind ?? "", ...cell(row))),
      ),
    );
    const showMore = () => {
      this.#shown *= 3;
      this.show(listing);
    };
    fill(
      this.element,
      ...(listing.lead ?? []),
      make(
        "table",
        {},
        make("thead", {}, make("tr", {}, ...headings)),
        make("tbody", {}, ...lines),
      ),
      rows.length > lines.length &&
        make(
          "p",
          {},
          `${counted(rows.length - lines.length, "more row")}. `,
          link("Show more", showMore),
        ),
      ...notes.filter(Boolean).map((note) => make("p", {}, note)),
    );
    if (isNewPick && !listing.lead?.some(Boolean)) this.#reveal();
    if (this.#tab !== this.session.state.tab && !isNewPick) this.element.scrollTop = 0;
    this.#tab = this.session.state.tab;
  }
}

/**
 * A cell's name in bold, and its place.
 * @param {string} name
 * @param {string} place
 * @returns {Child[]}
 */
export const nameCell = (name, place) => [
  make("span", "named", make("b", {}, clipped(name)), " ", clipped(place, "dim")),
];
