/** The heap, or the samples, over time: stacked by the five largest, with RSS as a line. */

import { hasRanges, moveTime, selectTime } from "../actions.js";
import { curves } from "../data/amounts.js";
import { formatIn, formatSize, formatTime, pathText } from "../format.js";
import { rangeText } from "../measure.js";
import { MARGIN, drawChart, rssSharesAxis } from "./chart.js";
import { fill, link, make, part, showTooltip } from "./dom.js";

/** @import {Session} from "../session.js" */

const NAMED_LAYERS = 5;

/** @typedef {{name: string, colour: string, values: Float64Array, frame?: number}} Layer */

/**
 * From the bottom up. The steadiest go lowest, so that a spike does not bend the others.
 * @param {Session} session
 * @returns {Layer[]}
 */
function layersOf({ model, metric, who }) {
  const { forest, data } = model;
  const sampled = metric.timeline === "samples";
  const groupOf = (/** @type {number} */ row) =>
    sampled ? model.frames[forest.frames[forest.rowStacks[row]]].func.frame : forest.rowOwners[row];
  const groups = [...curves(model, metric, who, groupOf)].map(([frame, values]) => {
    const sum = values.reduce((a, b) => a + b);
    const grows = model.sites.get(frame)?.verdict === "growing";
    const most = Math.max(...values);
    return { frame, values, sum, most, grows };
  });
  if (!groups.length) {
    const values = Float64Array.from(data.buckets, (bucket) => bucket.heap);
    return values.some(Boolean) ? [{ name: "heap", colour: "layer-1", values }] : [];
  }
  const visible = groups.reduce((found, { most }) => Math.max(found, most), 0) / 100;
  const named = groups
    .filter(({ frame, most, grows }) => frame && most > 0 && (grows || most > visible))
    .sort(
      (a, b) => Number(b.grows) - Number(a.grows) || (sampled ? b.sum - a.sum : b.most - a.most),
    )
    .slice(0, NAMED_LAYERS);
  const rest = new Float64Array(data.buckets.length);
  for (const group of groups)
    if (!named.includes(group)) group.values.forEach((value, bucket) => (rest[bucket] += value));
  /** @param {number} frame */
  const nameOf = (frame) => {
    const { func } = model.frames[frame];
    if (func.origin === "reference") return pathText(func.file.name, func.name);
    const twins = named.filter((group) => model.frames[group.frame].func.name === func.name);
    return twins.length > 1 ? `${func.name} ${model.place(frame).replace(/.*\//, "")}` : func.name;
  };
  const layers = named
    .map((group, rank) => ({
      ...group,
      name: nameOf(group.frame),
      colour: group.grows && rank === 0 ? "up" : `layer-${rank + 1}`,
    }))
    .sort((a, b) => b.sum / b.most - a.sum / a.most);
  return rest.some(Boolean)
    ? [{ name: "other", colour: "layer-rest", values: rest }, ...layers]
    : layers;
}

export class Timeline {
  /** @type {{bucket: number, x: number, moved: boolean} | null} where the pointer went down */
  #drag = null;
  #canvas = /** @type {HTMLCanvasElement} */ (part("timeline-canvas"));

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const canvas = this.#canvas;
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerleave = (event) => showTooltip(event);
    if (!hasRanges(session)) return;
    canvas.tabIndex = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#drag = { bucket: this.#bucketAt(event), x: event.clientX, moved: false };
    };
    canvas.onpointerup = () => {
      if (this.#drag && !this.#drag.moved)
        selectTime(session, [this.#drag.bucket, this.#drag.bucket]);
      this.#drag = null;
    };
    canvas.onpointercancel = () => (this.#drag = null);
    canvas.onkeydown = (event) => {
      const buckets = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!buckets) return;
      event.preventDefault();
      moveTime(session, buckets, event.shiftKey);
    };
  }

  get #layers() {
    const { session } = this;
    const sampled = session.metric.timeline === "samples" && session.metric;
    return session.keep("layers", [sampled, session.who], () => layersOf(session));
  }

  get #unit() {
    return this.session.metric.timeline === "samples" ? this.session.metric.unit : "bytes";
  }

  /** @param {PointerEvent} event */
  #bucketAt(event) {
    const { left, width } = this.#canvas.getBoundingClientRect();
    const share = (event.clientX - left - MARGIN.left) / (width - MARGIN.left - MARGIN.right);
    const {
      data: { buckets },
      durationNs,
    } = this.session.model;
    const found = buckets.findIndex(({ endNs }) => endNs >= share * durationNs);
    return found < 0 || share >= 1 ? buckets.length - 1 : found;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const bucket = this.#bucketAt(event);
    const drag = this.#drag;
    if (drag && (drag.moved || Math.abs(event.clientX - drag.x) > 3)) {
      selectTime(
        this.session,
        [Math.min(drag.bucket, bucket), Math.max(drag.bucket, bucket)],
        !drag.moved,
      );
      drag.moved = true;
    }
    const { endNs, rss } = this.session.model.data.buckets[bucket];
    const layers = this.#layers.filter(({ values }) => values[bucket]).reverse();
    const total = layers.reduce((sum, { values }) => sum + values[bucket], 0);
    /** @type {(name: string, text: string) => HTMLElement} */
    const line = (name, text) =>
      make("div", "pair", make("span", {}, name), make("span", {}, text));
    showTooltip(
      event,
      make("b", {}, line(formatTime(endNs, 2), formatIn(this.#unit, total))),
      ...layers.map(({ name, values }) => line(name, formatIn(this.#unit, values[bucket]))),
      rss > 0 && line("RSS", formatSize(rss)),
    );
  }

  /** @param {boolean} hasRss */
  #showLegend(hasRss) {
    const { session } = this;
    const { range, state } = session;
    const keys = this.#layers.map(({ name, colour, frame }) => {
      const swatch = make("i");
      swatch.style.background = `var(--${colour})`;
      const site = frame !== undefined && session.model.sites.has(frame);
      const show = () => session.set({ tab: "leaks" }, { pick: { site: frame ?? 0 } });
      return make("span", "key", swatch, site ? link(name, show) : name);
    });
    const most = Math.max(...session.model.data.buckets.map(({ rss }) => rss));
    const scale = rssSharesAxis(session.model, this.#layers, this.#unit)
      ? ""
      : `, scaled to ${formatSize(most)}`;
    const rss = link(state.rss ? `RSS${scale}` : "RSS (hidden)", () =>
      session.set({ rss: !state.rss }),
    );
    const clear = () => session.set({ range: "" });
    fill(
      part("legend"),
      ...keys.reverse(),
      hasRss &&
        make(
          "span",
          { className: "key", title: "Show or hide resident memory" },
          make("i", "line"),
          rss,
        ),
      range && !session.isFixed
        ? make(
            "button",
            { id: "whole-run", className: "chip", onclick: clear },
            `${rangeText(session.model, range)} ✕`,
          )
        : hasRanges(session) && make("span", "hint", "Click for a moment, drag for a range"),
    );
  }

  show() {
    const { session } = this;
    const { model } = session;
    const layers = this.#layers;
    const rss = model.data.buckets.map((bucket) => bucket.rss);
    const hasRss = rss.some(Boolean);
    const visible = rss.length > 1 && model.durationNs > 0 && (layers.length > 0 || hasRss);
    part("timeline").hidden = !visible;
    if (!visible) return;
    this.#showLegend(hasRss);

    drawChart(this.#canvas, session, layers, this.#unit);
  }
}
