// The other views, search, and the addresses that lead to them.

const tiles = (items, draw) => paged(items, draw, el("div", { class: "tiles" }));
const used = data.order.filter((number) => !data.topics[number].unused);

function showColumn(column) {
  replace("other",
    note(`The expected share of each ${data.unit}, with a 95% interval. Each chart has its own scale. `, column.caveat),
    tiles(used, (number) => card(topicLink(number), prevalenceChart(column, number, 330))));
}

function authorCard(place) {
  const { documents, topics } = data.authors[place];
  return card([authorLink(place), " ", el("span", { class: "value" }, count(documents, "document"))],
    bars(topics.map(([number, share]) => ({ label: topicLink(number, 3), share }))));
}

function showAuthors(places) {
  replace("other",
    note(`Each author's main ${data.unit}s. Those who wrote most come first; search finds the rest.`),
    tiles(places, authorCard));
}

// Built on the first search, so that the page opens without waiting for it.
let searchable;
function buildSearch() {
  const words = new Map(data.index.map(([word, ...topics]) => [word, topics]));
  const indexed = new Set(words.keys());
  const homes = data.documents.map(() => []);
  for (const number of data.order) {
    const topic = data.topics[number];
    for (const [place] of topic.documents ?? []) homes[place].push(number);
    for (const [word, share, , , overall] of topic.unused ? [] : topic.words) {
      const part = Math.min((share * topic.share) / overall, 1);
      if (!indexed.has(word) && part >= 0.05) words.set(word, [...(words.get(word) ?? []), [number, part]]);
    }
  }
  const keyed = (items, key) => items.map((item, place) => ({ item, place, key: fold(key(item)) }));
  const wording = ({ id, text, authors, cells }) => [id, text, authors, cells.map((cell) => cell[1])].join(" ");
  return {
    homes,
    words: keyed([...words], ([word]) => word.replaceAll("_", " ")),
    topics: keyed(data.order, (number) => label(number, data.topWords)),
    authors: keyed(data.authors, (author) => author.name),
    documents: keyed(data.documents, wording),
  };
}

function showResults(query) {
  searchable ??= buildSearch();
  const terms = query.split(/[\s,_]+/).filter(Boolean);
  const find = (entries) => entries.filter(({ key }) => terms.every((term) => key.includes(term)));
  const closeness = ({ key }) => (key === query) + key.startsWith(query);
  const section = (heading, hits, draw, holder = el("div")) =>
    hits.length > 0 && card(`${heading} (${hits.length.toLocaleString("en")})`, paged(hits, draw, holder, 12));
  const hit = (...parts) => el("div", { class: "hit" }, ...parts);
  const topics = searchable.topics.filter(({ item }) => `${item}` === query);
  const sections = [
    section(`${Unit}s`, [...new Set([...topics, ...find(searchable.topics)])], ({ item }) => hit(topicLink(item, 10))),
    section(`Words, and the ${data.unit}s that hold their tokens`,
      find(searchable.words).sort((a, b) => closeness(b) - closeness(a)),
      ({ item: [word, holders] }) => hit(el("b", { dir: "auto" }, word),
        holders.map(([number, part]) => el("span", {}, topicLink(number, 3), ` ${Math.round(100 * part)}%`)))),
    section("Authors", find(searchable.authors), ({ place }) => authorCard(place), el("div", { class: "tiles" })),
    section("Typical documents", find(searchable.documents), ({ place }) =>
      documentView(place, new Set(terms), el("span", {}, topicLink(searchable.homes[place][0], 3)))),
  ].filter(Boolean);
  replace("other", el("div", { class: "stack" }, sections.length ? sections : "Nothing in this report matches."));
}

function reveal(view, tab) {
  for (const id of ["topics", "other", "fit"]) byId(id).hidden = id !== view;
  for (const link of byId("tabs").children) {
    if (link.hash === tab) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
}

function route() {
  const query = fold(byId("search").value.trim());
  const [kind, place] = location.hash.slice(1).split("-");
  const known = (items) => /^\d+$/.test(place) && +place < items.length;
  if (query) {
    reveal("other");
    showResults(query);
  } else if (kind === "by" && known(data.columns)) {
    reveal("other", location.hash);
    showColumn(data.columns[+place]);
  } else if (kind === "author" && data.authors.length) {
    reveal("other", "#author");
    showAuthors(known(data.authors) ? [+place] : [...data.authors.keys()]);
  } else if (kind === "about") {
    reveal("fit", "#about");
  } else {
    reveal("topics", "#topic");
    showTopic(kind === "topic" && known(data.topics) ? +place : chosen);
  }
}

function follow() {
  byId("search").value = "";
  route();
  if (byId("topics").hidden || byId("heading").getBoundingClientRect().top < 0) scrollTo(0, 0);
  // The link that was followed may have gone with its view.
  if (!document.activeElement.getClientRects().length || document.activeElement === document.body) {
    document.querySelector("main").focus({ preventScroll: true });
  }
}

addEventListener("hashchange", follow);
// A link to the current address fires no event of its own, but must still leave the search.
addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && follow());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
byId("search").addEventListener("input", route);

byId("relevance").step = 1 / data.steps;
drawList();
drawMap();
route();
