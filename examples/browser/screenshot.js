// Opens a page in headless Chromium, prints its title, and saves screenshot.png.
// usage: node screenshot.js URL
const { existsSync } = require("node:fs");
const { chromium } = require("playwright-core");

const SYSTEM_BROWSERS = ["/usr/bin/chromium-headless-shell", "/usr/bin/chromium", "/usr/bin/chromium-browser"];

// Playwright's own download if there is one, else the distribution's.
async function launch() {
  try {
    return await chromium.launch();
  } catch (error) {
    const executablePath = SYSTEM_BROWSERS.find(existsSync);
    if (!executablePath) throw error;
    return chromium.launch({ executablePath });
  }
}

async function main(url) {
  if (!url) throw new Error("usage: node screenshot.js URL");
  const browser = await launch();
  try {
    const page = await browser.newPage();
    await page.goto(url);
    await page.screenshot({ path: "screenshot.png" });
    console.log(await page.title());
  } finally {
    await browser.close();
  }
}

main(process.argv[2]).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
