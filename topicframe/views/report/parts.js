// Small pieces that every view uses. Users' text enters the page only as text nodes and title attributes.

const data = JSON.parse(document.getElementById("data").textContent);
const Unit = data.unit[0].toUpperCase() + data.unit.slice(1);
const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(byId("map").namespaceURI, tag), attributes, children);

const note = (...text) => el("p", { class: "note" }, ...text);
const card = (heading, ...body) => el("section", { class: "card" }, el("h3", {}, heading), ...body);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0) || 1;
const fold = (text) => text.normalize("NFKC").toLowerCase();

function percent(share) {
  const value = 100 * share;
  if (value === 0) return "0%";
  return value < 0.001 ? "<0.001%" : `${value >= 1 ? value.toFixed(1) : value.toPrecision(2)}%`;
}

function describe(row) {
  const range = row.lower == null ? "" : ` (${percent(row.lower)} to ${percent(row.upper)})`;
  return percent(row.share) + range;
}

// The words of a topic, by log p(word | topic) − (1 − λ) log p(word).
function rankedWords(number, weight) {
  return data.topics[number].words
    .filter(([, share]) => share > 0)
    .map(([label, share, lower, upper, overall]) => {
      return { label, share, lower, upper, score: Math.log(share) - (1 - weight) * Math.log(overall || 1) };
    })
    .sort((a, b) => b.score - a.score)
    .slice(0, data.topWords);
}

function label(number, length = 4, weight = 1) {
  const { name, unused } = data.topics[number];
  const words = rankedWords(number, weight).slice(0, length).map((word) => word.label).join(", ");
  return (name === null ? "" : `${name}: `) + (unused ? "(unused) " : "") + words;
}

const topicLink = (number, length) =>
  el("a", { href: `#topic-${number}` }, el("b", {}, `${number} `), el("bdi", {}, label(number, length)));
const authorLink = (place) => el("a", { href: `#author-${place}` }, el("bdi", {}, data.authors[place].name));

// Rows of { label, share, lower, upper } as bars with whiskers, on one scale from 0.
function bars(rows) {
  const top = largest(rows.map((row) => row.upper ?? row.share));
  const width = (share) => `${(100 * share) / top}%`;
  return el("div", { class: "bars" }, rows.map((row) => {
    const whisker = row.lower != null &&
      el("span", { class: "whisker", style: `left:${width(row.lower)};width:${width(row.upper - row.lower)}` });
    const bar = el("span", { class: "fill", style: `width:${width(row.share)}` });
    return [
      el("span", { class: "clip", dir: "auto", title: row.label.textContent ?? row.label }, row.label),
      el("span", { class: "track", role: "img", title: describe(row) }, bar, whisker),
      el("span", { class: "value" }, percent(row.share)),
    ];
  }));
}

// Groups of { points, smooth }, whose rows also have a position: dots, and a line inside its band.
function curves(groups, width) {
  const [height, left, right, above, below] = [170, 42, 8, 8, 22];
  const points = groups.flatMap((group) => group.points).sort((a, b) => a.position - b.position);
  const every = groups.flatMap((group) => [...group.points, ...(group.smooth ?? [])]);
  // One doubtful stretch must not flatten the rest of the picture.
  const tallest = largest(every.map((row) => row.share));
  const bounds = groups.flatMap((group) => (group.smooth ?? group.points).map((row) => row.upper));
  const highest = Math.max(tallest, Math.min(largest(bounds), 2 * tallest));
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  const step = [1, 2, 2.5, 5, 10].map((n) => n * power).find((size) => 4 * size >= highest);
  const levels = Array.from({ length: Math.ceil(highest / step - 1e-9) + 1 }, (_, n) => n * step);
  const places = every.map((row) => row.position);
  const [first, last] = [Math.min(...places), Math.max(...places)];
  const x = (row) => left + ((row.position - first) / (last - first)) * (width - left - right);
  const y = (share) => height - below - Math.min(share / levels.at(-1), 1) * (height - above - below);
  const path = (rows, part) => rows.map((row) => `${x(row)},${y(row[part])}`);
  const tick = (row) => row.value.split(" to ")[0];
  const room = 7 * largest(points.map((row) => tick(row).length)) + 22;
  let free = 0;
  const ticks = points.filter((row) => x(row) >= free && x(row) < width - room / 2 + 11 && (free = x(row) + room));
  const draw = ({ points, smooth }, place) => shape("g", { class: `series-${place}` },
    smooth ? [
      shape("polygon", { class: "band", points: [...path(smooth, "lower"), ...path(smooth, "upper").reverse()].join(" ") }),
      shape("polyline", { class: "curve", points: path(smooth, "share").join(" ") }),
    ] : points.map((row) => shape("line", { class: "reach", x1: x(row), x2: x(row), y1: y(row.lower), y2: y(row.upper) })),
    points.map((row) => shape("circle", { class: "dot", cx: x(row), cy: y(row.share), r: smooth ? 2 : 3 },
      shape("title", {}, `${row.label}: ${describe(row)}`))));
  return shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Share at each value" },
    levels.map((level) => [
      shape("line", { class: "grid", x1: left, x2: width - right, y1: y(level), y2: y(level) }),
      shape("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, `${+(100 * level).toPrecision(3)}%`),
    ]),
    ticks.map((row) => shape("text", { x: x(row), y: height - 5, "text-anchor": "middle" }, tick(row))),
    groups.map(draw));
}

function prevalenceChart(column, number, width) {
  const at = (source, n) => ({ share: source.share[number][n], lower: source.lower[number][n], upper: source.upper[number][n] });
  const [across, within] = column.codes[number];
  const rows = across.map((code, n) => ({
    value: column.values[0][code], group: within?.[n] ?? 0, position: column.positions?.[code],
    label: column.values.map((values, axis) => values[column.codes[number][axis][n]]).join(", "),
    documents: column.documents[number][n], ...at(column, n),
  }));
  const figures = el("details", {}, el("summary", {}, "Figures"));
  const line = (tag, ...cells) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
  figures.addEventListener("toggle", () => figures.append(el("table", { class: "note" },
    line("th", column.name, "Documents", "Share (95% interval)"),
    rows.map((row) => line("td", row.label, row.documents.toLocaleString("en"), describe(row))))), { once: true });
  if (!(column.positions?.length > 2)) return [bars(rows), figures];
  const size = (group) => rows.reduce((sum, row) => sum + (row.group === group) * row.documents, 0);
  const groups = [...new Set(rows.map((row) => row.group))].sort((a, b) => size(b) - size(a) || a - b).map((group) => ({
    name: column.values[1]?.[group],
    points: rows.filter((row) => row.group === group),
    smooth: column.curves[group]?.positions.map((position, n) => ({ position, ...at(column.curves[group], n) })),
  }));
  const key = within && el("p", { class: "note key" },
    groups.map(({ name }, place) => el("bdi", { class: `series-${place}` }, name)));
  return [curves(groups, width), key, figures];
}

// Text with each whole word of the set marked.
const marked = (text, words) =>
  text.split(/([\p{L}\p{M}\p{N}]+)/u).map((piece) => (words.has(fold(piece)) ? el("mark", {}, piece) : piece));

function documentView(place, words, lead) {
  const { id, text, authors = [], cells, tokens } = data.documents[place];
  const facts = [id, authors.join("; "), ...cells.map((cell) => cell.join(": ")), count(tokens, "token")];
  return el("div", { class: "document" },
    note(lead, facts.map((fact) => fact && el("span", {}, el("bdi", {}, fact)))),
    text && el("blockquote", { dir: "auto" }, marked(text, words)));
}

// A long list, drawn a page at a time.
function paged(items, draw, holder, size = 48) {
  const more = el("button", { type: "button" });
  let shown = 0;
  function extend() {
    fill(holder, {}, items.slice(shown, (shown += size)).map(draw));
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    more.hidden = shown >= items.length;
  }
  more.addEventListener("click", () => {
    const next = shown;
    extend();
    holder.children[next].querySelector("a")?.focus();
  });
  extend();
  return [holder, more];
}
