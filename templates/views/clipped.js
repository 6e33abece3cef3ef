/** Text on one line, cut at the end that says least when there is no room. */

import { isQualified } from "../flame/labels.js";
import { make } from "./dom.js";

/**
 * @param {string} text a function's name, or a path
 * @param {string} [kind]
 */
export function clipped(text, kind = "") {
  const className = `clipped ${isQualified(text) ? "keeps-end" : ""} ${kind}`;
  return make("span", { className, title: text }, make("bdi", { dir: "ltr" }, text));
}
