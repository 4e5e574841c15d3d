// The list of topics, the map, and the chosen topic.

const hasMembers = data.topics[0].members !== undefined;

function weight() {
  if (here.options.relevance === FREX) return FREX;
  const given = Number.parseFloat(here.options.relevance);
  return given >= 0 && given <= 1 ? Math.round(given * data.steps) / data.steps : 1;
}

// Each has its wording and its comparison. The first is that of data.order.
const SORTS = new Map([
  hasMembers && ["documents", ["number of documents", () => 0]],
  ["tokens", ["share of tokens", (a, b) => (hasMembers ? data.topics[b].share - data.topics[a].share : 0)]],
  data.stability.some(Boolean) && ["stability", ["stability", (a, b) => (markOf(b) === "stable") - (markOf(a) === "stable")]],
  ["name", ["name", (a, b) => !shownName(a) - !shownName(b) || shownName(a).localeCompare(shownName(b))]],
  ["number", ["number", (a, b) => a - b]],
].filter(Boolean));
const [FIRST_SORT] = SORTS.keys();
const sortKey = () => (SORTS.has(here.options.sort) ? here.options.sort : FIRST_SORT);
const sorted = (numbers) => [...numbers].sort(SORTS.get(sortKey())[1]);

// The page opens on a topic that can be trusted, if there is one.
const firstTopic = () => sorted(used).find((number) => markOf(number) === "stable") ?? sorted(data.order)[0];
let chosen = firstTopic();

let listed; // what the list and the map were last drawn for
function drawList() {
  const wanted = JSON.stringify([sortKey(), weight(), renamed]);
  if (listed === wanted) return;
  listed = wanted;
  const byMembers = hasMembers && sortKey() !== "tokens";
  const size = (topic) => (byMembers ? topic.members : topic.share);
  const top = largest(data.topics.map(size)) || 1;
  byId("measure").textContent = byMembers ? "Documents" : "Share of tokens";
  replace("list", sorted(data.order).map((number) => {
    const topic = data.topics[number];
    return fill(link(`topic-${number}`,
      el("span", { class: "line" },
        el("span", { class: "number" }, `${number}`),
        el("bdi", { class: "clip" }, labelView(number, 6, weight())),
        badge(number),
        el("span", { class: "value" }, (byMembers ? whole : percent)(size(topic)))),
      el("span", { class: "size", style: `width:${(100 * size(topic)) / top}%` })),
    { id: `row-${number}`, class: topic.unused ? "unused" : "", tabindex: -1 });
  }));
  drawMap();
}

// The map repeats the list, so it stays out of the keyboard's way.
function drawMap() {
  replace("map", data.order.filter((number) => data.topics[number].circle).map((number) => {
    const [x, y, r] = data.topics[number].circle.map((value) => 170 * value);
    const size = Math.min(16, (3 * r) / Math.max(2, `${number}`.length));
    const view = `topic-${number}`;
    return shape("a", { href: addressOf(view), "data-view": view, id: `circle-${number}`, class: markOf(number), tabindex: -1 },
      shape("title", {}, fullLabel(number)),
      shape("circle", { cx: x, cy: -y, r: Math.max(r, 2) }),
      size >= 8 && shape("text", { x, y: -y, style: `font-size:${size}px` }, `${number}`));
  }));
}

// Away from the page, its numbers need a key.
function saveMap() {
  const numbers = [...data.topics.keys()].filter((number) => data.topics[number].circle);
  const caption = byId("map").parentElement.querySelector("p.note").textContent;
  saveSvg(`Map of the ${data.unit}s`, byId("map"), [caption, ...numbers.map((number) => fullLabel(number))]);
}

function markChosen() {
  for (const node of byId("topics").querySelectorAll("[aria-current], .near")) {
    node.removeAttribute("aria-current");
    node.classList.remove("near");
    node.setAttribute("tabindex", -1);
  }
  const [list, row] = [byId("list"), byId(`row-${chosen}`)];
  fill(row, { "aria-current": true, tabindex: 0 });
  byId(`circle-${chosen}`)?.setAttribute("aria-current", true);
  for (const [other] of data.topics[chosen].near ?? []) byId(`circle-${other}`).classList.add("near");
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, lowest));
}

const headingOf = (number) => [`${Unit} ${number}: `, el("bdi", {}, labelView(number))];

function sizeOf(number) {
  const { share, unused, members, withheld } = data.topics[number];
  if (withheld) return `Fewer than ${data.fewest} documents stand behind this ${data.unit}, so the report says nothing of it.`;
  const stability = data.stability[number];
  const theme = nameOf(number) ? data.order.filter((other) => other !== number && nameOf(other) === nameOf(number)) : [];
  return [
    hasMembers && `${count(members, data.whole)}, `,
    `${percent(share)} of all tokens`,
    unused && `. This ${data.unit} holds next to nothing, so its words may be chance`,
    stability && [". ", el("span", { class: stability.stable ? "good" : "warn" }, stability.text)],
    isAutomatic(number) && ". Its name is automatic",
    theme.length > 0 && [". One theme with ", joined(theme.map((other) => link(`topic-${other}`, `${other} `, badge(other))), ", ")],
  ];
}

function wordsFigure(number) {
  const ranking = weight() === FREX ? " Ranked by FREX: frequent in it, and exclusive to it."
    : weight() < 1 ? ` Ranked by relevance, with λ = ${weight()}.` : "";
  const caption = `Each word's probability in the ${data.unit}. ${data.intervals}${ranking}`;
  return barFigure(`Words. ${fullLabel(number)}`, rankedWords(number, weight()), { head: ["word"], caption, measure: "probability" });
}

function keywordsCard(number) {
  const { keywords, withoutKeyword } = data.topics[number];
  const head = ["keyword", "tokens", "documents"];
  return keywords && card("Keywords",
    table(head.map(capital), keywords.map(([keyword, ...counts]) => [el("bdi", {}, keyword), ...counts.map(whole)])),
    note(`The words that this ${data.unit} was asked to be about, and how often each occurs in the whole corpus.`),
    withoutKeyword != null && el("p", { class: withoutKeyword > 0.5 ? "warn" : "" },
      `${Math.round(100 * withoutKeyword)}% of its tokens are in ${data.whole}s with none of them.`,
      withoutKeyword > 0.5 && ` Check that it has kept to its theme.`),
    savers("Keywords", { CSV: () => saveCsv(`Keywords. ${fullLabel(number)}`, [head, ...keywords]) }));
}

function goesWithCard(number) {
  const { goesWith } = data.topics[number];
  if (!goesWith) return null;
  if (!goesWith.length) return card("Goes with", note(`No other ${data.unit} clearly turns up in the same documents.`));
  const fixed = (value) => value.toFixed(2).replace("-", "−");
  return card("Goes with",
    table([Unit, "Correlation", "95% interval", "If unrelated"], goesWith.map(([other, estimate, lower, upper, independent]) =>
      [topicLink(other, 3), fixed(estimate), `${fixed(lower)} to ${fixed(upper)}`, fixed(independent)])),
    note(`These turn up in the same documents. Shares sum to 1, so even unrelated ${data.unit}s correlate below 0.`),
    savers("Goes with", { CSV: () => saveCsv(`Goes with. ${fullLabel(number)}`,
      [["other", "estimate", "lower", "upper", "independent"], ...goesWith]) }));
}

function wordingCard(number) {
  const { wording } = data.topics[number];
  if (!wording) return null;
  const title = `Wording by ${data.wording.column}`;
  const word = ([, text, , share, lower, upper]) =>
    el(lower > 0 ? "b" : "span", { title: `${describe({ share, lower, upper }, signed)} points` }, el("bdi", {}, text));
  const head = [data.wording.column, "word", "probability", "difference", "lower", "upper"];
  const line = ([place, ...rest]) => [data.wording.values[place], ...rest];
  return card(title,
    table([data.wording.column, "Words"], data.wording.values.map((value, place) =>
      [value, joined(wording.filter((row) => row[0] === place).map(word), ", ")])),
    note(`The words that most set each one's version of this ${data.unit} apart. Bold ones have a 95% interval above 0.`),
    savers(title, { CSV: () => saveCsv(`${title}. ${fullLabel(number)}`, [head, ...wording.map(line)]) }));
}

function authorsCard(number) {
  const rows = (data.topics[number].authors ?? []).map(([place, share]) =>
    ({ label: authorLink(place), text: data.authors[place].name, share }));
  return rows.length > 0 && card("Most typical authors", barFigure(`Most typical authors. ${fullLabel(number)}`, rows,
    { head: ["author"], caption: `This ${data.unit}'s share of each author's writing.` }));
}

const topicCards = (number, width) => data.topics[number].withheld ? [] : [
  ...metadataCards(fullLabel(number), data, number, width),
  goesWithCard(number), wordingCard(number), keywordsCard(number), authorsCard(number),
].filter(Boolean);

function showTopic(number) {
  chosen = number;
  byId("tabs").firstElementChild.dataset.view = `topic-${number}`;
  const isFrex = (byId("frex").checked = byId("relevance").disabled = weight() === FREX);
  [byId("relevance").value, byId("sort").value] = [isFrex ? 1 : weight(), sortKey()];
  byId("weight").textContent = isFrex ? "" : `λ = ${weight().toFixed(1)}`;
  replace("naming", nameField(number));
  drawTopic(number);
}

// All that tells a topic's name, but not the field in which it is being typed.
function drawTopic(number) {
  drawList();
  replace("heading", headingOf(number));
  replace("size", sizeOf(number));
  replace("words", wordsFigure(number));
  replace("near", (data.topics[number].near ?? []).map(([other, overlap]) => el("div", { class: "line note" },
    el("span", { class: "clip" }, topicLink(other)), `similarity ${overlap.toFixed(2)}`)));
  const { goesWith, wording, keywords, authors } = data.topics[number];
  const cards = data.columns.length + data.effects.length + !!goesWith + !!wording + !!keywords + !!authors?.length;
  const room = byId("chosen").clientWidth + 14;
  byId("charts").hidden = !cards;
  replace("charts", topicCards(number, room / Math.max(1, Math.min(cards, Math.floor(room / 394))) - 48));
  replace("typical", typicalCard(number, weight()));
  markChosen();
}

function changeTopic(options, number = chosen) {
  amend(options, `topic-${number}`);
  route();
}

function saveTopics() {
  const line = (number) => {
    const { share, members, unused } = data.topics[number];
    return [...topicCells(number), share, ...(hasMembers ? [members] : []), unused, topWords(number, data.topWords, weight())];
  };
  const head = [...TOPIC_COLUMNS, "share", ...(hasMembers ? ["documents"] : []), "unused", "words"];
  saveCsv(`${Unit}s`, [head, ...sorted(data.order).map(line)]);
}

function setUpTopics() {
  replace("sorting",
    choice("sort", "Sort by", [...SORTS].map(([key, [text]]) => [key, text]), sortKey(),
      (key) => changeTopic({ sort: key === FIRST_SORT ? "" : key })),
    savers(`${Unit}s`, { CSV: saveTopics }));
  byId("map").parentElement.append(savers("Map", { SVG: saveMap }));
  fill(byId("relevance"), {
    step: 1 / data.steps,
    input: ({ target }) => changeTopic({ relevance: target.value === "1" ? "" : target.value }),
  });
  byId("frex").addEventListener("change", ({ target }) => changeTopic({ relevance: target.checked ? FREX : "" }));
  byId("list").addEventListener("keydown", (event) => {
    const order = sorted(data.order);
    const place = order.indexOf(chosen);
    const next = order[{ ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: order.length - 1 }[event.key]];
    if (next === undefined) return;
    event.preventDefault();
    changeTopic({}, next);
    byId(`row-${chosen}`).focus();
  });
}
