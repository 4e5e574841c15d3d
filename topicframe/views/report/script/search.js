// Search among topics, words, authors and typical documents.

const LEAST_PART = 0.05; // of a word's tokens, for a topic to be said to hold it
const searchKey = (text) => fold(text).replace(/[\s_]+/g, " ");
const keyed = (items, key) => items.map((item, place) => ({ item, place, key: searchKey(key(item)) }));

// Built on the first search, so that the page opens without waiting for it.
let searchable;
function buildSearch() {
  const words = new Map(data.index.map(([word, ...topics]) => [word, topics]));
  const homes = data.documents.map(() => []);
  for (const number of data.order) {
    const topic = data.topics[number];
    for (const [place] of topic.documents ?? []) homes[place].push(number);
    for (const [word, share, , , overall] of topic.unused ? [] : topic.words) {
      const part = Math.min((share * topic.share) / overall, 1);
      if (!words.get(word)?.some(([holder]) => holder === number)) words.set(word, [...(words.get(word) ?? []), [number, part, share]]);
    }
  }
  const wording = ({ id, source, text, authors, cells }) => [id, source, text, authors, cells.map((cell) => cell[1])].join(" ");
  return {
    homes,
    words: keyed([...words], ([word]) => word),
    topics: keyed(data.order, (number) => [topWords(number, data.topWords), data.topics[number].keywords?.map(([word]) => word)].join(", ")),
    authors: keyed(data.authors, (author) => author.name),
    documents: keyed(data.documents, wording),
  };
}

// A term in quotes must be there as whole words. Any other may be part of one.
function termsOf(query) {
  const pieces = searchKey(query).matchAll(/["“”„«»]([^"“”„«»]+)["“”„«»]|(?<!\S)['‘](.+?)'(?!\S)|[^\s,"“”„«»]+/g);
  return [...pieces].map(([plain, double, single]) => {
    const quoted = (double ?? single)?.trim();
    const text = quoted ?? plain.replace(/(?<=\p{L})[.?!;:*]+$/u, "");
    const alone = new RegExp(`(?<![\\p{L}\\p{N}])${text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?![\\p{L}\\p{N}])`, "u");
    return { text, isWholeIn: (key) => alone.test(key), isIn: (key) => (quoted ? alone.test(key) : key.includes(text)) };
  }).filter(({ text }) => text);
}

// A term's probability in each topic. A longer word that holds it, as "taxi" does "tax", only breaks ties.
function weightsOf(term) {
  const weights = new Map();
  for (const { key, item: [, holders] } of searchable.words.filter(({ key }) => term.isIn(key))) {
    const worth = term.isWholeIn(key) ? 1 : 1e-9;
    for (const [topic, , probability] of holders) weights.set(topic, (weights.get(topic) ?? 0) + worth * probability);
  }
  return weights;
}

// The topic of that number, and then those that have every term: first by name, and then by the terms' weights.
function topicHits(query, terms) {
  const [, number] = fold(query).trim().match(/^(?:topic|group)?[\s#-]*(\d+)$/) ?? [];
  const weights = terms.map(weightsOf);
  const heaviest = weights.map((own) => largest([...own.values()]));
  const holders = terms.map(({ text }) => new Set(searchable.words.filter(({ key }) => key === text)
    .flatMap(({ item }) => item[1].filter(([, part]) => part >= LEAST_PART).map(([topic]) => topic))));
  const names = (topic, term) => term.isIn(searchKey(shownName(topic)));
  const has = ({ item, key }) => terms.every((term, n) => term.isIn(key) || names(item, term) || holders[n].has(item)
    || weights[n].get(item) === heaviest[n]);
  // A name that a person gave outranks any word. An automatic one is made of the words.
  const called = (topic, term) => term.isWholeIn(searchKey(nameOf(topic)));
  const score = (topic) => terms.reduce((sum, term, n) => sum + Math.log(called(topic, term) + (weights[n].get(topic) ?? 1e-30)), 0);
  const hits = searchable.topics.filter(has).map(({ item }) => item).sort((a, b) => score(b) - score(a));
  return [...new Set([...(isPlace(number, data.topics) ? [+number] : []), ...hits])];
}

// A word needs only one of the terms. The whole query comes first, and then each term's own word.
function wordHits(terms) {
  const phrase = terms.map(({ text }) => text).join(" ");
  const closeness = ({ key }) => 4 * (key === phrase) + 2 * terms.some(({ text }) => key === text) + terms.some(({ text }) => key.startsWith(text));
  return searchable.words.filter(({ key }) => terms.some((term) => term.isIn(key))).sort((a, b) => closeness(b) - closeness(a));
}

function showResults(query) {
  searchable ??= buildSearch();
  const terms = termsOf(query);
  const find = (entries) => entries.filter(({ key }) => terms.every((term) => term.isIn(key)));
  const section = (heading, hits, draw, holder = el("div")) =>
    terms.length > 0 && hits.length > 0 && card(`${heading} (${whole(hits.length)})`, paged(hits, draw, holder, 12));
  const hit = (...parts) => el("div", { class: "hit" }, ...parts);
  const spellings = new Set(terms.flatMap(({ text }) => text.split(" ")));
  const sections = [
    section(`${Unit}s`, topicHits(query, terms), (number) => hit(topicLink(number, 10))),
    section(`Words, and the share of their tokens in each ${data.unit}`, wordHits(terms),
      ({ item: [word, holders] }) => hit(el("b", { dir: "auto" }, word),
        holders.filter(([, part]) => part >= LEAST_PART).sort((a, b) => b[1] - a[1]).map(([number, part]) => el("span", {}, topicLink(number, 3), ` ${Math.round(100 * part)}%`)))),
    section("Authors", find(searchable.authors), ({ place }) => authorCard(place), el("div", { class: "tiles" })),
    section(`Typical ${data.passage}s`, find(searchable.documents), ({ place }) =>
      documentView(place, spellings, topicLink(searchable.homes[place][0], 3))),
  ].filter(Boolean);
  replace("other", el("div", { class: "stack" }, sections.length ? sections : "Nothing in this report matches."));
}

// One search is one step of the history, however many keys it takes. An empty box returns to the view before.
let searchedFrom = "#";
function typed({ target }) {
  const address = addressOf("search", { q: target.value });
  if (here.kind === "search") {
    history.replaceState(null, "", target.value.trim() ? address : searchedFrom);
  } else if (target.value.trim()) {
    remember();
    searchedFrom = here.hash || "#";
    history.pushState(null, "", address);
  }
  route();
}

function searchKeys(event) {
  const box = byId("search");
  if (event.key === "/" && !event.target.matches("input:not([type=range]), select")) {
    event.preventDefault();
    box.select();
    box.focus();
  }
  if (here.kind !== "search" || event.isComposing) return;
  const stops = [box, ...inView(":is(.hit, .document, .tiles > .card)").map((hit) => hit.querySelector("a")).filter(Boolean)];
  const place = stops.indexOf(event.target);
  const next = stops[{ ArrowDown: place + 1, ArrowUp: place - 1 }[event.key]];
  if (event.key === "Enter" && place === 0) stops[1]?.click();
  if (place >= 0 && next) {
    event.preventDefault();
    next.focus();
  }
}
