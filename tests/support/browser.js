// Starts the system's Chromium: $CHROMIUM, or the one on the PATH.

import { chromium } from "playwright-core";
import { findProgram } from "./programs.js";

export const launch = () =>
  chromium.launch({
    executablePath: findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
  });
