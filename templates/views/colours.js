/** Colours for canvases, from the style sheet's variables. */

/** @import {Model} from "../data/model.js" */

/** @returns {(name: string) => string} */
export function themeColours() {
  const style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  const known = {};
  return (name) => (known[name] ??= style.getPropertyValue(`--${name}`));
}

/**
 * A hue that follows the name alone, and keeps clear of those that mean something else.
 * @param {string} name
 */
function hueOf(name) {
  const hues = [62, 85, 110, 140, 165, 325, 345];
  let hash = 0;
  for (const letter of name) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
  return hues[hash % hues.length];
}

/**
 * @param {Model} model
 * @param {number} frame
 * @param {(name: string) => string} colour
 */
export function fillOf(model, frame, colour) {
  const { origin, native, pack } = model.frames[frame].func;
  if (model.sites.get(frame)?.verdict === "growing") return colour("bar-up");
  if (origin === "none") return colour("bar-none");
  if (native) return colour(origin === "mine" ? "bar-native" : "bar-system");
  if (origin === "package" || origin === "reference")
    return `hsl(${hueOf(pack)} ${colour("bar-package")})`;
  return colour(origin === "mine" ? "bar-mine" : "bar-stdlib");
}
