/** The Info tab: warnings, what each capture says about its run, and the sizes of allocations. */

import { formatCount, formatSize } from "../format.js";
import { fill, make, meter, part } from "./dom.js";

/** @import {Data} from "../types.js" */

/** @param {Data["histogram"]} bins */
function histogram(bins) {
  const most = Math.max(...bins.map((bin) => bin[2]));
  const lines = bins.map(([least, largest, count]) =>
    make(
      "li",
      {},
      make("span", {}, `${formatSize(least)} to ${formatSize(largest)}`),
      meter(count / most),
      make("span", {}, formatCount(count)),
    ),
  );
  return make(
    "section",
    {},
    make("h2", {}, "Allocations by size"),
    make("ul", "histogram", ...lines),
  );
}

/** @param {Data} data */
export function showInfo(data) {
  const stale = data.files.filter((file) => file.newer).map((file) => file.name);
  const warnings = [...data.warnings];
  if (stale.length)
    warnings.push(`Newer than the capture, so lines may have moved: ${stale.join(", ")}.`);
  const baseline = data.baselineCaptures.map(({ name, facts }) => ({
    name: `Baseline: ${name}`,
    facts,
  }));
  const captures = [...data.captures, ...baseline].map(({ name, facts }) =>
    make(
      "section",
      {},
      make("h2", {}, name),
      make(
        "dl",
        {},
        ...facts.flatMap(([label, value]) => [make("dt", {}, label), make("dd", {}, value)]),
      ),
    ),
  );
  fill(
    part("info"),
    make("div", {}, ...warnings.map((text) => make("p", "warning", text)), ...captures),
    make("div", {}, data.histogram.length > 0 && histogram(data.histogram)),
  );
}
