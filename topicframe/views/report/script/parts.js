// Small pieces that every view uses. Users' text enters the page only as text nodes and attributes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const Unit = capital(data.unit);
const used = data.order.filter((number) => !data.topics[number].unused);

// An attribute whose value is a function listens for the event of that name.
function fill(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(4)) if (child) node.append(child);
  return node;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(byId("map").namespaceURI, tag), attributes, children);

function replace(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

const note = (...text) => el("p", { class: "note" }, ...text);
const card = (heading, ...body) => el("section", { class: "card" }, el("h3", {}, heading), ...body);
const button = (text, click) => el("button", { type: "button", click }, text);
const tableRow = (tag, cells) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
const table = (head, rows) => el("table", {}, tableRow("th", head), rows.map((cells) => tableRow("td", cells)));
const joined = (items, gap) => items.flatMap((item, place) => (place ? [gap, item] : [item]));

// `options` are pairs of a value and its text.
function choice(id, text, options, chosen, change) {
  const select = el("select", { id, change: () => change(select.value) },
    options.map(([value, label]) => el("option", { value }, label)));
  select.value = chosen;
  return el("label", { class: "choice" }, text, select);
}

const whole = (n) => n.toLocaleString("en");
const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const hundredths = (share) => (share >= 0.01 ? (100 * share).toFixed(1) : (100 * share).toPrecision(2));
const percent = (share) => (share === 0 ? "0%" : share < 1e-5 ? "<0.001%" : `${hundredths(share)}%`);
const signed = (gap) => (gap === 0 ? "0" : (gap < 0 ? "−" : "+") + hundredths(Math.abs(gap)));

function describe(row, format = percent) {
  if (row.share == null) return "no figure";
  return format(row.share) + (row.lower == null ? "" : ` (${format(row.lower)} to ${format(row.upper)})`);
}

// Without case or accents. The vowel signs of other scripts tell words apart, so they stay.
const fold = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").replaceAll("ß", "ss").replaceAll("’", "'");

// A long list, drawn a page at a time.
function paged(items, draw, holder, size = 48) {
  let shown = 0;
  const more = fill(button("", (event) => {
    const next = shown;
    extend();
    if (event.isTrusted) holder.children[next].querySelector("a")?.focus();
  }), { class: "more" });
  function extend() {
    fill(holder, {}, items.slice(shown, (shown += size)).map(draw));
    more.textContent = `Show more (${whole(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
    more.dataset.shown = shown;
  }
  extend();
  return [holder, more];
}
const tiles = (items, draw) => paged(items, draw, el("div", { class: "tiles" }));
