// Drives the page as a user would, then replaces the document's body with its observations as
// hex-encoded JSON, which page_test.cpp reads.

const observations = { errors: [] };
addEventListener("error", (event) => observations.errors.push(event.message));

const queryAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const findByText = (selector, text, root) =>
  queryAll(selector, root).find((node) => node.textContent.includes(text));
const getRankingCard = () => findByText("h2", "add n=1000 ").parentNode;
const listResultLinks = () => queryAll("tbody a", getRankingCard());
const listVariantNames = () => listResultLinks().map((link) => link.textContent);

function setControlValue(id, value, eventType) {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event(eventType));
}

async function exercisePage() {
  findByText("button", "charts left").click();
  observations.charts = queryAll("section:has(svg circle) h2").map((title) => title.textContent);
  observations.badCoordinates = queryAll("svg").some((plot) => /NaN|Infinity/.test(plot.outerHTML));
  observations.firstNames = listVariantNames();
  observations.scrollsSideways = document.documentElement.scrollWidth > innerWidth;
  const runtimeHeader = findByText("button", "Runtime", getRankingCard());
  runtimeHeader.click();
  runtimeHeader.click();
  observations.slowest = listVariantNames()[0];
  findByText("button", "rows left", getRankingCard()).click();
  observations.rowsAfterMore = listVariantNames().length;
  setControlValue("filter", "V17", "input");
  observations.filtered = listVariantNames();
  setControlValue("filter", "", "input");
  setControlValue("device", 1, "change");
  observations.otherDevice = listVariantNames();
  setControlValue("device", 0, "change");

  const getBackgroundColor = () => getComputedStyle(document.body).backgroundColor;
  const initialColor = getBackgroundColor();
  document.getElementById("theme").click();
  observations.themeChanges = getBackgroundColor() !== initialColor;

  const navigation = new Promise((resolve) => addEventListener("hashchange", resolve));
  listResultLinks()[0].click();
  await navigation;
  observations.kernel = document.getElementById("view").textContent;

  // These stubs record each download's contents instead of saving a file.
  const blobs = [];
  URL.createObjectURL = (blob) => blobs.push(blob) && "#";
  HTMLAnchorElement.prototype.click = () => {};
  window.Blob = function ([part]) {
    this.text = typeof part === "string" ? part : String.fromCharCode(...part);
  };
  for (const button of queryAll("button")) {
    if (button.textContent.startsWith("↓")) button.click();
  }
  observations.downloads = blobs.map((blob) => blob.text);
  observations.injected = queryAll("img").length > 0 || document.title === "owned";
}

exercisePage().catch((error) => observations.errors.push(String(error))).then(() => {
  const bytes = new TextEncoder().encode(JSON.stringify(observations));
  const hexBytes = [...bytes].map((byte) => byte.toString(16).padStart(2, "0"));
  document.body.textContent = `seen:${hexBytes.join("")}:`;
});
