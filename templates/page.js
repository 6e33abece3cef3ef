/** Starts the page, and draws it again whenever anything changes. */

import { Address } from "./address.js";
import { Model } from "./data/model.js";
import { openPayload } from "./data/payload.js";
import { listenToKeys } from "./keys.js";
import { Session } from "./session.js";
import { fromFragment, openingState, toFragment } from "./state.js";
import { part } from "./views/dom.js";
import { Flame } from "./views/flame.js";
import { functionsListing } from "./views/functions.js";
import { showHeader } from "./views/header.js";
import { showInfo } from "./views/info.js";
import { leaksListing } from "./views/leaks.js";
import { showPanel } from "./views/panel.js";
import { peakListing } from "./views/peak.js";
import { showSearch } from "./views/search.js";
import { showStatus } from "./views/status.js";
import { Table } from "./views/table.js";
import { Timeline } from "./views/timeline.js";
import { showToolbar } from "./views/toolbar.js";

/** @param {Model} model */
function start(model) {
  const opening = openingState(model);
  const address = new Address();
  const session = new Session(model, opening, (isUndoable) => {
    address.show(toFragment(session.state, opening), isUndoable);
    draw();
  });
  const timeline = new Timeline(session);
  const flame = new Flame(session);
  const table = new Table(session, part("table"));

  /** The one that the keys work on. */
  function activeView() {
    const { tab } = session.state;
    if (tab === "info") return null;
    return tab === "flame" || (tab === "compare" && session.bar) ? flame : table;
  }

  function draw() {
    const { tab } = session.state;
    const { leaks, peak } = model.data;
    document.body.dataset.tab = tab;
    part("flame").hidden = tab !== "flame" && tab !== "compare";
    part("table").hidden = tab === "flame" || tab === "info";
    part("info").hidden = tab !== "info";
    showToolbar(session);
    showSearch(session, (step) => activeView()?.stepMatch(step));
    showStatus(session);
    timeline.show();
    showPanel(session);
    if (tab === "leaks" && leaks) table.show(leaksListing(session, leaks));
    else if (tab === "peak" && peak) table.show(peakListing(session, peak));
    else if (!part("table").hidden) table.show(functionsListing(session));
    if (!part("flame").hidden) flame.show();
  }

  function follow() {
    address.forget();
    session.state = fromFragment(location.hash, opening, model);
    draw();
  }

  showHeader(session);
  showInfo(model.data);
  listenToKeys(session, activeView);
  addEventListener("popstate", follow);
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  part("notice").hidden = true;
  part("app").hidden = false;
  follow();
}

openPayload(part("data").textContent ?? "")
  .then(({ data, numbers }) => start(new Model(data, numbers)))
  .catch((error) => {
    part("notice").hidden = false;
    part("notice").textContent =
      `This report cannot be shown (${error}). The file may be cut short, or the browser older than 2023.`;
  });
