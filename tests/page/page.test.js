// Runs every topic in one process, so that they share a browser, captures and written pages.
// To run one alone: node --test tests/page/topics/search.js

import "./topics/amounts.js";
import "./topics/compare.js";
import "./topics/findings.js";
import "./topics/firefox.js";
import "./topics/flame.js";
import "./topics/layout.js";
import "./topics/leaks.js";
import "./topics/merged.js";
import "./topics/panel.js";
import "./topics/peak.js";
import "./topics/search.js";
import "./topics/sharing.js";
import "./topics/timeline.js";
import "./topics/workers.js";
