// Starts the system's Firefox: $FIREFOX, or the one on the PATH. Playwright drives only its own
// build of Firefox, so this is Puppeteer, over WebDriver BiDi.

import puppeteer from "puppeteer-core";
import { findProgram } from "./programs.js";

export const launchFirefox = () =>
  puppeteer.launch({
    browser: "firefox",
    executablePath: findProgram("FIREFOX", ["firefox-esr", "firefox"]),
    timeout: 120_000,
  });
