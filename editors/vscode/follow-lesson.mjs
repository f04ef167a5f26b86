// Follows the lesson on the editor in a VS Code that is served at URL, and saves a picture of the stop.
// Usage: node follow-lesson.mjs URL CHROMIUM PICTURE. scripts/check-editor sets everything up.

import { chromium } from "playwright-core";

const [url, executablePath, picture] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
page.setDefaultTimeout(120_000);

/**
 * @param {string} selector
 * @param {string | RegExp} text
 */
const showing = (selector, text) => page.locator(selector, { hasText: text }).first();
/** @param {string | RegExp} text */
const variable = (text) => showing(".debug-variables .monaco-list-row", text);
/** @param {number} line */
const stoppedAt = (line) => showing(".debug-call-stack .stack-frame .line-number", new RegExp(`^${line}:`)).waitFor();

try {
  await page.goto(url);
  await page.locator("input[name=password]").fill(process.env.PASSWORD ?? "");
  await page.keyboard.press("Enter");
  await showing(".explorer-item", "louder.cu").click();
  await showing(".statusbar-item", "CUDA C++").waitFor();
  await showing(".view-line", "level = 30000;").click();
  // The key does nothing until the extensions have started.
  const breakpoint = page.locator(".codicon-debug-breakpoint").first();
  for (let tries = 0; tries < 30 && !(await breakpoint.isVisible()); tries++) {
    await page.keyboard.press("F9");
    await breakpoint.waitFor({ timeout: 3000 }).catch(() => {});
  }
  await page.keyboard.press("F5");
  await stoppedAt(7);
  await showing(".pane-header", "Watch").click();
  await variable("Warp").click();
  await variable("(21000), 31500, (-29536)").click();
  await variable(/thread 4 \(inactive: diverged\).*-29536/).waitFor();

  const input = page.locator(".repl-input-wrapper .monaco-editor");
  await input.click();
  await page.keyboard.type("gpu warp");
  await page.keyboard.press("Enter");
  await showing(".repl .monaco-list-row", /3 6 +active +louder.cu:7/).waitFor();

  for (const line of [6, 5]) {
    await page.getByRole("button", { name: "Step Back" }).click();
    await stoppedAt(line);
  }
  await variable(/thread 4.*12000/).waitFor();
  // New values are highlighted for a moment.
  await page.waitForTimeout(3000);
  await page.screenshot({ path: picture });

  await page.keyboard.press("F5");
  await stoppedAt(7);
  await page.keyboard.press("F5");
  await showing(".repl .monaco-list-row", "exited with status = 0").waitFor();
  await showing(".repl .monaco-list-row", "30000 -29536 -20536").waitFor();
  console.log("F5 stopped in the kernel, Step Back went back two lines, and the program ran to its end.");
} catch (error) {
  await page.screenshot({ path: picture });
  throw error;
} finally {
  await browser.close();
}
