/** Makes elements. Text from a capture only ever becomes a text node. */

import { formatCount } from "../format.js";

const MOST_OPENED = 500;

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Partial<HTMLElementTagNameMap[K]>} [properties] or just the class
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children, leaving out those that are not there. A control that had the
 * focus hands it to its successor, which has the same id.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement?.id;
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {string} id of an element in page.html */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * A button that looks like a link.
 * @param {Child} text
 * @param {() => void} onclick
 */
export const link = (text, onclick) => make("button", { className: "link", onclick }, text);

/**
 * The lines of a list's first items, and one that opens the rest.
 * @template Item
 * @param {Item[]} items
 * @param {number} most
 * @param {(item: Item) => HTMLElement} line
 * @returns {HTMLElement[]}
 */
export function firstOf(items, most, line) {
  if (items.length <= most + 1) return items.map(line);
  const rest = items.slice(most);
  const open = () => more.replaceWith(...firstOf(rest, MOST_OPENED, line));
  const more = make("li", "more", link(`${formatCount(rest.length)} more`, open));
  return [...items.slice(0, most).map(line), more];
}

/**
 * Clears a canvas, and gives it a pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 * @returns {CanvasRenderingContext2D} which draws in CSS pixels
 */
export function penFor(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/**
 * A level bar whose length is a share.
 * @param {number} share from 0 to 1
 * @param {string} [kind]
 */
export function meter(share, kind = "") {
  const filled = make("span", kind);
  filled.style.width = `${Math.min(Math.abs(share) || 0, 1) * 100}%`;
  return make("span", "meter", filled);
}

/**
 * An entry of a key to colours.
 * @param {string} background as CSS writes it
 * @param {Child} meaning
 * @param {string} [shape] the class of the coloured mark
 */
export function swatch(background, meaning, shape = "") {
  const mark = make("i", shape);
  mark.style.background = background;
  return make("span", "key", mark, meaning);
}

/**
 * Shows the tooltip by the pointer; with no lines, hides it.
 * @param {MouseEvent} event
 * @param {Child[]} lines
 */
export function showTooltip(event, ...lines) {
  const tooltip = part("tooltip");
  fill(tooltip, ...lines);
  tooltip.hidden = !lines.length;
  const below = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8))}px`;
  tooltip.style.top = `${below ? event.clientY + 18 : event.clientY - tooltip.offsetHeight - 10}px`;
}
