/** The flame graph: click to zoom, type to search, point for details. */
import { decodePayload } from "./payload.js";

/** @typedef {{name: string, place: string, origin: string, total: number, parent: Box | null, children: Box[]}} Box */

const ROW = 18;
const MOST_ROWS = 400;
/** @type {Record<string, string>} */
const COLOURS = { mine: "#9cc4f5", package: "#c9ddc0", stdlib: "#dcdfe4", system: "#d9c9f2" };

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(bytes: number) => string} */
function formatSize(bytes) {
  const step = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${(bytes / 1000 ** step).toFixed(step ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][step]}`;
}

/** @type {(root: Box, text: string) => number} */
function matchedTotal(root, text) {
  let total = 0;
  const pending = [root];
  for (let box; (box = pending.pop());) {
    if (`${box.name} ${box.place}`.includes(text)) total += box.total;
    else for (const child of box.children) pending.push(child);
  }
  return total;
}

/** @type {(data: any) => Box} */
function buildTree(data) {
  /** @type {Box[]} */
  const boxes = [{ name: "all", place: "", origin: "none", total: 0, parent: null, children: [] }];
  for (const [parent, frame] of data.nodes) {
    const [name, place, origin] = data.frames[frame];
    boxes.push({ name, place, origin, total: 0, parent: boxes[parent], children: [] });
  }
  for (const [node, value] of data.values) boxes[node].total += Math.abs(value);
  for (const box of boxes.slice(1).reverse()) {
    if (!box.parent) continue;
    box.parent.total += box.total;
    box.parent.children.push(box);
  }
  for (const box of boxes) box.children.sort((a, b) => b.total - a.total);
  return boxes[0];
}

/** @type {(data: any) => void} */
function show(data) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId("flame"));
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  let zoom = buildTree(data);
  /** @type {{box: Box, x: number, width: number, row: number}[]} */
  let placed = [];
  const draw = () => {
    const scale = canvas.clientWidth / (zoom.total || 1);
    placed = [{ box: zoom, x: 0, width: canvas.clientWidth, row: 0 }];
    for (const { box, x, row } of placed) {
      let left = x;
      for (const child of row < MOST_ROWS ? box.children : []) {
        if (child.total * scale >= 1)
          placed.push({ box: child, x: left, width: child.total * scale, row: row + 1 });
        left += child.total * scale;
      }
    }
    byId("matches").textContent =
      search.value && `${formatSize(matchedTotal(zoom, search.value))} matched`;
    canvas.width = canvas.clientWidth;
    canvas.height = (placed[placed.length - 1].row + 1) * ROW;
    for (const { box, x, width, row } of placed) {
      context.globalAlpha = `${box.name} ${box.place}`.includes(search.value) ? 1 : 0.25;
      context.fillStyle = COLOURS[box.origin] ?? "#eee";
      context.fillRect(x, row * ROW, width - 0.5, ROW - 1);
      context.fillStyle = "#111";
      context.fillText(`${box.name} ${box.place}`.slice(0, width / 6), x + 3, row * ROW + 12);
    }
  };
  /** @type {(event: MouseEvent) => Box | undefined} */
  const boxAt = ({ offsetX, offsetY }) =>
    placed.find(
      (p) => p.row === Math.floor(offsetY / ROW) && offsetX >= p.x && offsetX < p.x + p.width,
    )?.box;
  canvas.onclick = (event) => {
    const box = boxAt(event);
    zoom = (box === zoom ? box.parent : box) ?? zoom;
    draw();
  };
  canvas.onmousemove = (event) => {
    const box = boxAt(event);
    const tooltip = byId("tooltip");
    tooltip.hidden = !box;
    tooltip.textContent = box ? `${box.name} ${box.place}: ${formatSize(box.total)}` : "";
    Object.assign(tooltip.style, {
      left: `${event.clientX + 12}px`,
      top: `${event.clientY + 12}px`,
    });
  };
  search.oninput = window.onresize = draw;
  byId("title").textContent = `${data.title}: ${data.metric}`;
  byId("warnings").textContent = data.warnings.join(" ");
  draw();
}

decodePayload(byId("data").textContent ?? "").then(show);
