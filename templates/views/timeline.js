/** The heap, or the samples, over time: stacked by the five largest. RSS is a line, and so is the
 * heap where the layers are not all of it. */

import { hasRanges, moveTime, selectBucket, selectTime } from "../actions.js";
import { curves } from "../data/amounts.js";
import { formatIn, formatSize, pathText } from "../format.js";
import { rangeText } from "../measure.js";
import { drawChart, hasRightAxis, marginsOf } from "./chart.js";
import { clipped } from "./clipped.js";
import { fill, link, make, part, showTooltip, swatch } from "./dom.js";

/** @import {Session} from "../session.js" */

const NAMED_LAYERS = 5;
/** Only longer names are cut when the legend has no room. */
const SHORT_NAME = 20;
/** A click this near a spike, in pixels, is meant for it. */
const SPIKE_REACH = 6;

/** @typedef {{name: string, colour: string, values: Float64Array, frame?: number}} Layer */
/** @typedef {{name: string, colour: string, values: number[]}} Line of bytes */
/** @typedef {{layers: Layer[], unit: string, lines: Line[]}} Chart `unit` is that of the layers */

/**
 * From the bottom up. The steadiest go lowest, so that a spike does not bend the others.
 * @param {Session} session
 * @returns {Layer[]}
 */
function layersOf({ model, metric, who, sites }) {
  const { forest, data } = model;
  const sampled = metric.timeline === "samples";
  const groupOf = (/** @type {number} */ row) =>
    sampled ? model.frames[forest.frames[forest.rowStacks[row]]].func.frame : forest.rowOwners[row];
  const groups = [...curves(model, metric, who, groupOf)].map(([frame, values]) => {
    const sum = values.reduce((a, b) => a + b);
    const grows = sites.get(frame)?.verdict === "growing";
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
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.#drag = { bucket: this.#bucketAt(event.clientX), x: event.clientX, moved: false };
    };
    canvas.onpointerup = () => {
      if (this.#drag && !this.#drag.moved) selectBucket(session, this.#aimedAt(this.#drag.x));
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

  /** @returns {Chart} */
  get #chart() {
    const { metric, isPart, heights, model, state, process } = this.session;
    const sampled = metric.timeline === "samples";
    const own = model.data.processes[process];
    const summed = own
      ? ` of process ${own.label}`
      : model.data.processes.length
        ? " of all processes, summed"
        : "";
    const rss = own?.rss ?? model.data.buckets.map((bucket) => bucket.rss);
    const lines = [
      { name: "heap", colour: "accent", values: sampled || isPart ? heights : [] },
      { name: `RSS${summed}`, colour: "text", values: state.rss ? rss : [] },
    ];
    return {
      layers: this.#layers,
      unit: sampled ? metric.unit : "bytes",
      lines: lines.filter(({ values }) => values.some(Boolean)),
    };
  }

  /** @param {number} x in the window */
  #bucketAt(x) {
    const { left, width } = this.#canvas.getBoundingClientRect();
    const margins = marginsOf(this.#chart);
    const share = (x - left - margins.left) / (width - margins.left - margins.right);
    const {
      data: { buckets },
      durationNs,
    } = this.session.model;
    const found = buckets.findIndex(({ endNs }) => endNs >= share * durationNs);
    return found < 0 || share >= 1 ? buckets.length - 1 : found;
  }

  /** @param {number} x in the window */
  #aimedAt(x) {
    const [first, last] = [this.#bucketAt(x - SPIKE_REACH), this.#bucketAt(x + SPIKE_REACH)];
    const spike = this.session.spikes.find(({ bucket }) => bucket >= first && bucket <= last);
    return spike?.bucket ?? this.#bucketAt(x);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const drag = this.#drag;
    const bucket = drag ? this.#bucketAt(event.clientX) : this.#aimedAt(event.clientX);
    if (drag && (drag.moved || Math.abs(event.clientX - drag.x) > 3)) {
      selectTime(
        this.session,
        [Math.min(drag.bucket, bucket), Math.max(drag.bucket, bucket)],
        !drag.moved,
      );
      drag.moved = true;
    }
    this.#showTooltip(event, bucket);
  }

  /**
   * @param {PointerEvent} event
   * @param {number} bucket
   */
  #showTooltip(event, bucket) {
    const { model, metric } = this.session;
    const { layers, lines, unit } = this.#chart;
    const held = layers.filter(({ values }) => values[bucket]).reverse();
    const total = held.reduce((sum, { values }) => sum + values[bucket], 0);
    /** @type {(name: string, text: string) => HTMLElement} */
    const line = (name, text) =>
      make("div", "pair", make("span", {}, name), make("span", {}, text));
    showTooltip(
      event,
      make("div", "dim", rangeText(model, [bucket, bucket])),
      make(
        "b",
        {},
        line(metric.timeline === "samples" ? metric.title : "Peak", formatIn(unit, total)),
      ),
      ...held.map(({ name, values }) => line(name, formatIn(unit, values[bucket]))),
      ...lines.map(({ name, values }) => line(name, formatSize(values[bucket]))),
    );
  }

  /**
   * A layer's name leads to its leak, or else to where it is highest.
   * @param {Layer} layer
   */
  #layerKey({ name, colour, frame, values }) {
    const { session } = this;
    const show = () => {
      if (frame && session.sites.get(frame)?.verdict === "growing")
        session.set({ tab: "leaks" }, { pick: { site: frame } });
      else selectBucket(session, values.indexOf(Math.max(...values)), frame);
    };
    const leads = frame && hasRanges(session) && session.metric.timeline !== "samples";
    const text = name.length > SHORT_NAME ? clipped(name) : name;
    return swatch(`var(--${colour})`, leads ? link(text, show) : text);
  }

  /**
   * @param {Chart} chart
   * @param {boolean} hasRss
   */
  #showLegend(chart, hasRss) {
    const { layers, lines } = chart;
    const { session } = this;
    const { range, state, metric, who } = session;
    const toggle = () => session.set({ rss: !state.rss });
    const lineKeys = lines.map(({ name, colour }) =>
      swatch(`var(--${colour})`, name === "heap" ? name : link(name, toggle), "line"),
    );
    const heading =
      metric.timeline === "samples" ? metric.title : ({ t: "Thread", f: "Leak" }[who[0]] ?? "Heap");
    const clear = () => session.set({ range: "" });
    fill(
      part("legend"),
      layers.length > 0 && make("span", "dim", `${heading}:`),
      ...layers.map((layer) => this.#layerKey(layer)).reverse(),
      ...lineKeys,
      hasRightAxis(chart) && make("span", "dim", "(right axis)"),
      hasRss && !state.rss && link("Show RSS", toggle),
      range && session.followsRange
        ? make(
            "button",
            { id: "whole-run", className: "chip", onclick: clear },
            `${rangeText(session.model, range)} ✕`,
          )
        : hasRanges(session) && make("span", "hint", "Click, or drag for a range"),
    );
  }

  show() {
    const { session } = this;
    const { data, durationNs } = session.model;
    const chart = this.#chart;
    const hasRss = data.buckets.some(({ rss }) => rss);
    const isEmpty = !chart.layers.length && !chart.lines.length && !hasRss;
    const visible = data.buckets.length > 1 && durationNs > 0 && !isEmpty;
    part("timeline").hidden = !visible;
    if (!visible) return;
    this.#showLegend(chart, hasRss);
    drawChart(this.#canvas, session, chart);
  }
}
