// Reads and works a page, with only the calls that Playwright and Puppeteer have in common.

export const textOf = (page, selector) => page.$eval(selector, (found) => found.textContent);

export const textsOf = (page, selector) =>
  page.$$eval(selector, (all) => all.map((found) => found.textContent));

export const valueOf = (page, id) => page.$eval(id, (found) => Number(found.dataset.value));
export const picked = (page) => textOf(page, "#panel h2");
export const names = (page) => textsOf(page, "#table td.name b");
export const crumbs = (page) => textsOf(page, "#crumbs li");

const boxOf = (page, selector) =>
  page.$eval(selector, (found) => found.getBoundingClientRect().toJSON());

/** Whether all of an element can be seen without scrolling. */
export const isInWindow = (page, selector) =>
  page.$eval(selector, (found) => {
    const { left, top, bottom } = found.getBoundingClientRect();
    return [top + 1, bottom - 1].every((y) =>
      found.contains(document.elementFromPoint(left + 2, y)),
    );
  });

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export async function follow(page, fragment) {
  await page.evaluate((hash) => void (location.hash = hash), fragment);
}

/** The names of the bars from the top down, by the heaviest child. */
export async function heaviestPath(page, depth) {
  const path = [];
  for (let i = 0; i < depth; i++) {
    await press(page, "ArrowDown");
    path.push(await picked(page));
  }
  return path;
}

/** Clicks the flame graph at a share of its width, on a level of bars; the top one is 0. */
export async function clickBar(page, share, level) {
  const { x, y, width } = await boxOf(page, "#flame-canvas");
  await page.mouse.click(x + share * width, y + 22 * level + 8);
}

/** The middle of one of the 60 epochs of out.bin on the timeline. */
export async function pointAt(page, epoch) {
  const { x, y, width } = await boxOf(page, "#timeline-canvas");
  const right = (await textOf(page, "#legend")).includes("right axis") ? 58 : 8;
  return [x + 58 + ((width - 58 - right) * (epoch + 0.5)) / 60, y + 50];
}

export async function drag(page, fromEpoch, toEpoch) {
  await page.mouse.move(...(await pointAt(page, fromEpoch)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, toEpoch)), { steps: 4 });
  await page.mouse.up();
}
