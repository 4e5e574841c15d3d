// Tables as CSV files and charts as SVG files.

function download(name, ending, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const stem = name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("-").slice(0, 60) ?? "report";
  el("a", { href, download: `${stem}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// As in Python's tables, text that a spreadsheet would run gets an apostrophe, and a mark says it is UTF-8.
function saveCsv(name, rows) {
  const formula = new RegExp(data.formula, "g");
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(formula, "'").replaceAll('"', '""')}"` : (value ?? "");
  download(name, "csv", "text/csv", `\ufeff${rows.map((row) => `${row.map(cell).join(",")}\n`).join("")}`);
}

const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "opacity", "paint-order"];
const TYPE = ["font-size", "font-weight", "font-style", "text-anchor", "dominant-baseline"];

// A copy that needs no style sheet and links nowhere.
function standalone(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  const copy = shape(node.localName === "a" ? "g" : node.localName, {}, [...node.childNodes].map(standalone));
  const style = getComputedStyle(node);
  for (const { name, value } of node.attributes) {
    if (!/^(class|style|id|href|tabindex|data-|aria-)/.test(name)) copy.setAttribute(name, value);
  }
  if (!node.matches("svg, g, a, title")) {
    for (const name of node.matches("text") ? [...PAINT, ...TYPE] : PAINT) copy.setAttribute(name, style.getPropertyValue(name));
  }
  return copy;
}

const wrapped = (text, length) => text.match(new RegExp(`\\S.{0,${length - 1}}(?=\\s|$)|\\S{${length}}`, "gu")) ?? [];

// The drawing under its title and over its key and its caption of one paragraph or several, in the colours of paper.
function saveSvg(title, drawing, caption = "", key = []) {
  const box = drawing.viewBox.baseVal;
  const width = Math.max(box.width, 480);
  let y = 0;
  const lines = (text, kind, size) =>
    wrapped(text, Math.floor(width / (0.58 * size))).map((line) => shape("text", { class: kind, y: (y += size + 5) }, line));
  const parts = lines(title, "title", 14);
  parts.push(fill(drawing.cloneNode(true), { y: y + 10, width, height: box.height }));
  y += box.height + 14;
  key.forEach((name, place) => parts.push(shape("g", { class: `series-${place}` }, lines(`● ${name}`, "named", 12))));
  parts.push([caption].flat().map((paragraph) => lines(paragraph, "", 12)));
  const size = { width: width + 24, height: y + 22 };
  const sheet = shape("svg", { viewBox: `-12 -8 ${size.width} ${size.height}`, ...size, "font-family": "Arial, sans-serif" },
    shape("rect", { class: "ground", x: -12, y: -8, ...size }), parts);
  document.documentElement.classList.add("paper");
  document.body.append(sheet);
  const text = new XMLSerializer().serializeToString(standalone(sheet));
  sheet.remove();
  document.documentElement.classList.remove("paper");
  // XML has no way to write these characters.
  download(title, "svg", "image/svg+xml", text.replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd"));
}

// Buttons from { text: action }.
const savers = (subject, actions) => el("div", { class: "savers" }, Object.entries(actions).map(([text, action]) =>
  action && fill(button(text, action), { "aria-label": `Save as ${text}: ${subject}` })));

// The charts and tables that Python wrote into the page.
function addSavers(section) {
  const [title, drawing, grid] = ["h3", "svg", "table"].map((tag) => section.querySelector(tag));
  if (!drawing && !grid) return;
  section.append(savers(title.textContent, {
    SVG: drawing && (() => saveSvg(title.textContent, drawing, section.querySelector("p.note").textContent)),
    CSV: grid && (() => saveCsv(title.textContent, [...grid.rows].map((row) => [...row.cells].map((cell) => cell.textContent)))),
  }));
}
