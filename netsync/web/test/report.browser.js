// Chromium reads the report of a long run, with a stall late in it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { launch } from "./chromium.js";
import { headless } from "./headless.js";

const directory = mkdtempSync(join(tmpdir(), "driftless-")), motion = join(directory, "far.csv"), report = join(directory, "run.html");
const browser = await launch();
after(async () => {
  await browser.close();
  rmSync(directory, { recursive: true });
});

// One entity never moves. The other circles where a map's coordinates have seven digits.
const rows = Array.from({ length: 400 }, (_, n) => `1,${n / 20},5429380,5429380\n2,${n / 20},${5429380 + 3 * Math.cos(n / 20)},${5429380 + 3 * Math.sin(n / 20)}\n`);
writeFileSync(motion, `id,t (s),x,y\n${rows.join("")}`);
const flags = ["--virtual", "--duration=1h", "--stall=2s", "--stall-at=53m", "--max-starved=0", "--motion", motion, "--report", report];
assert.throws(() => execFileSync(headless(), flags), { status: 1 });

async function open(width) {
  const page = await browser.newPage({ viewport: { width, height: 800 } }), complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  await page.goto(pathToFileURL(report).href);
  assert.deepEqual(complaints, []);
  return page;
}

const plot = (page, title) => page.locator(".plot", { has: page.locator("b", { hasText: title }) }).first();

test("the stall is the first thing that it names, on the first screen", async () => {
  const page = await open(390), first = page.locator("#moments li").first();
  assert.match(await first.innerText(), /^at 53:00\.\d, a stall of (1\.9\d|2(\.0\d)?) s, caused by the link: entity 2 /);
  assert.ok((await first.boundingBox()).y < 500);
  assert.equal(await page.locator("#moment-1 .plot").first().locator("path.band, path.dots, path.line").count(), 3);
});

test("a plot keeps the stall's peak, marks it, and reads it out under the pointer", async () => {
  const page = await open(1280), staleness = plot(page, "Staleness");
  await staleness.scrollIntoViewIfNeeded();
  const area = await staleness.locator(".area").boundingBox(), mark = await staleness.locator(".mark", { hasText: "1" }).boundingBox();
  assert.ok(Math.abs((mark.x - area.x) / area.width - 53 / 60) < 0.01);
  const peak = staleness.locator("i[data-reading^='52:5'], i[data-reading^='53:0']").last();
  await peak.hover();
  assert.match(await peak.evaluate((strip) => getComputedStyle(strip, "::after").content), /: (19|20)\d\d ms/);
  assert.equal(await plot(page, "Starved").locator(".limit").innerText(), "limit on starved_percent");
});

test("on a phone all text can be read, and no label is cut off or overlaps the next", async () => {
  const page = await open(360);
  const faults = await page.evaluate(() => {
    const found = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
    for (const figure of document.querySelectorAll(".plot")) {
      const frame = figure.getBoundingClientRect();
      for (const label of figure.querySelectorAll("span")) {
        const box = label.getBoundingClientRect(), next = label.matches(".x > span") && label.nextElementSibling?.getBoundingClientRect();
        if (parseFloat(getComputedStyle(label).fontSize) < 12) found.push(`${label.textContent} is small`);
        if (box.left < frame.left || box.right > frame.right) found.push(`${label.textContent} is cut off`);
        if (next && next.left < box.right) found.push(`${label.textContent} overlaps the next`);
      }
    }
    return found;
  });
  assert.deepEqual(faults, []);
  assert.match(await page.locator("#moment-1 .y span").first().innerText(), /^54293\d\d/);
});

test("printed with no backgrounds, the verdict is dark", async () => {
  const page = await open(800);
  await page.emulateMedia({ media: "print" });
  const colour = await page.locator("#verdict").evaluate((verdict) => getComputedStyle(verdict).color);
  const [red, green, blue] = colour.match(/\d+/g).map(Number);
  assert.ok(0.3 * red + 0.6 * green + 0.1 * blue < 110, colour);
  assert.equal(await page.locator("#verdict").innerText(), "FAIL");
});
