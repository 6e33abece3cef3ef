/** The flame graph, with its breadcrumb. Only the part in view is drawn. */

import { openPool, unfold, zoomTo } from "../actions.js";
import { Kind, kindOf } from "../flame/folding.js";
import { labelOf } from "../flame/labels.js";
import { BAR_HEIGHT, ROOMY_WIDTH, layOut } from "../flame/layout.js";
import { unfoldNextMatch } from "../flame/matches.js";
import { describeBox, paintBoxes } from "../flame/paint.js";
import { formatCount } from "../format.js";
import { isPartialBar } from "../totals.js";
import { fill, link, make, part, penFor, showTooltip } from "./dom.js";

/** @import {Bar} from "../flame/bars.js" */
/** @import {Session} from "../session.js" */

const MOST_CRUMBS = 5;

export class Flame {
  #scroller = part("flame-scroller");
  #canvas = /** @type {HTMLCanvasElement} */ (part("flame-canvas"));
  /** @type {ReturnType<typeof layOut>} */
  #layout = { boxes: [], height: 0 };
  /** @type {unknown[]} the zoom and the selection that were last brought into view */
  #revealed = [];

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.#scroller.onscroll = () => this.#paint();
    this.#canvas.onpointermove = (event) => this.#hover(event);
    this.#canvas.onpointerleave = (event) => showTooltip(event);
    this.#canvas.onclick = (event) => {
      const box = this.#boxAt(event);
      if (!box || event.detail > 2) return;
      showTooltip(event);
      if (event.detail === 2) {
        if (box.bar === session.bar && !box.pooled) zoomTo(session, box.bar);
      } else if (box.pooled) openPool(session, box.bar, box.pooled[0]);
      else if (!unfold(session, box.bar)) session.select({ keys: box.bar.keys });
    };
  }

  /** @param {MouseEvent} event */
  #boxAt(event) {
    const [x, y] = [event.offsetX, event.offsetY + this.#scroller.scrollTop];
    return this.#layout.boxes.find(
      (box) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height,
    );
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const box = this.#boxAt(event);
    this.#canvas.style.cursor = box ? "pointer" : "";
    if (!box) return showTooltip(event);
    const { measure, total } = this.session;
    const { label, ...amount } = describeBox(this.session, box);
    const isPartial = !box.pooled && isPartialBar(this.session, box.bar);
    const folded = box.pooled || box.bar.isFold || kindOf(box.bar.key) === Kind.IMPORTS;
    showTooltip(
      event,
      make("b", {}, label.name),
      label.place && make("div", {}, label.place),
      label.statement && make("code", {}, label.statement),
      make(
        "div",
        {},
        [
          measure.qualify(measure.caption(amount), isPartial),
          measure.share(amount.value, total.value),
        ]
          .filter(Boolean)
          .join(", "),
      ),
      make("div", "dim", folded ? "Click to open" : "Double-click to zoom"),
    );
  }

  /**
   * @param {string} key
   * @returns {boolean} whether the key means something here
   */
  press(key) {
    const { session } = this;
    const top = session.zoomed;
    const bar = session.bar ?? top;
    const siblings = bar === top ? [] : (bar.parent?.children ?? []);
    /** @type {Record<string, Bar | null | undefined>} */
    const moves = {
      ArrowUp: bar === top ? top : bar.parent,
      ArrowDown: bar.children[bar === top ? session.skipped : 0] ?? bar,
      ArrowLeft: siblings[siblings.indexOf(bar) - 1] ?? bar,
      ArrowRight: siblings[siblings.indexOf(bar) + 1] ?? bar,
    };
    const next = moves[key];
    if (next) this.goTo(next);
    else if (key !== "Enter") return false;
    else if (!unfold(session, bar)) zoomTo(session, bar);
    return true;
  }

  /**
   * Selects a bar, and zooms and scrolls as far as it takes to see it.
   * @param {Bar} bar
   * @param {number} [leastWidth] in pixels
   */
  goTo(bar, leastWidth = 0) {
    const { session } = this;
    const find = () => this.#layout.boxes.find((box) => box.bar === bar && !box.pooled);
    const isSeen = () => (find()?.width ?? -1) >= leastWidth;
    const how = { isUndoable: false, pick: { keys: bar.keys } };
    if (isSeen()) session.select(how.pick);
    else {
      const most = (bar.weight * this.#scroller.clientWidth) / ROOMY_WIDTH;
      const top = [bar.graph.root, ...bar.path].find(({ weight }) => weight <= most) ?? bar;
      if (top === bar && bar.parent) openPool(session, bar.parent, bar, how);
      else session.set({ zoom: top.keys.join("."), skipped: "" }, how);
    }
    // In a narrow window it is the page that scrolls.
    const y =
      this.#canvas.getBoundingClientRect().top + (find()?.y ?? 0) - this.#scroller.scrollTop;
    scrollBy(0, Math.min(y, Math.max(y + 2 * BAR_HEIGHT - innerHeight, 0)));
  }

  /** @param {1 | -1} step */
  stepMatch(step) {
    const bar = unfoldNextMatch(this.session, step);
    if (bar) this.goTo(bar, ROOMY_WIDTH / 2);
  }

  #showCrumbs() {
    const { session } = this;
    const bars = [session.graph.root, ...session.zoomed.path];
    const shown =
      bars.length > MOST_CRUMBS ? [bars[0], null, ...bars.slice(1 - MOST_CRUMBS)] : bars;
    const crumbs = shown.map((bar) =>
      make(
        "li",
        {},
        bar ? link(labelOf(session.model, bar).name, () => zoomTo(session, bar)) : "…",
      ),
    );
    const smaller = session.zoomed.children.length - session.skipped;
    if (session.skipped) crumbs.push(make("li", {}, `${formatCount(smaller)} smaller`));
    fill(part("crumbs"), ...(crumbs.length > 1 ? crumbs : []));
  }

  #paint() {
    const { clientWidth, clientHeight, scrollTop } = this.#scroller;
    const pen = penFor(this.#canvas, clientWidth, Math.min(clientHeight, this.#layout.height));
    pen.translate(0, -scrollTop);
    const inView = this.#layout.boxes.filter(
      ({ y }) => y + BAR_HEIGHT > scrollTop && y < scrollTop + clientHeight,
    );
    paintBoxes(pen, this.session, inView, this.session.bar);
  }

  show() {
    const { session } = this;
    const scroller = this.#scroller;
    const top = session.zoomed;
    this.#showCrumbs();
    part("flame-empty").hidden = top.weight > 0;
    this.#layout = session.keep("layout", [top, session.skipped, scroller.clientWidth], () =>
      layOut(top, session.skipped, scroller.clientWidth),
    );
    part("flame-sheet").style.height = `${this.#layout.height}px`;
    if (this.#revealed[0] !== session.state.zoom) scroller.scrollTop = 0;
    const box =
      this.#revealed[1] !== session.pick &&
      this.#layout.boxes.find(({ bar }) => bar === session.bar);
    if (box)
      scroller.scrollTop = Math.min(
        Math.max(scroller.scrollTop, box.y + 2 * BAR_HEIGHT - scroller.clientHeight),
        box.y,
      );
    this.#revealed = [session.state.zoom, session.pick];
    this.#paint();
  }
}
