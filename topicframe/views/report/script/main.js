// From an address to its view.

const placed = (items, show) => () => isPlace(here.place, items) && show(+here.place);

// By kind of address: the part of the page, and what draws it. That gives false if there is no such view.
const VIEWS = new Map(Object.entries({
  "": ["topics", () => showTopic(firstTopic())],
  topic: ["topics", () => (here.place === undefined ? showTopic(firstTopic()) : placed(data.topics, showTopic)())],
  by: ["other", placed(data.columns, (place) => showColumn(data.columns[place]))],
  effect: ["other", placed(data.effects, (place) => showEffect(data.effects[place]))],
  author: ["other", () => (here.place === undefined
    ? data.authors.length > 0 && showAuthors([...data.authors.keys()])
    : placed(data.authors, (place) => showAuthors([place]))())],
  themes: ["other", () => data.themes.list.length > 0 && showThemes()],
  levels: ["other", showLevels],
  scatter: ["other", showScatter],
  compare: ["other", showComparison],
  names: ["other", showNames],
  search: ["other", () => showResults(here.options.q ?? "")],
  about: ["fit", () => {}],
}));

function reveal(part) {
  for (const id of ["topics", "other", "fit"]) byId(id).hidden = id !== part;
}

function showMissing() {
  const range = `Its ${data.unit}s are numbered from 0 to ${data.topics.length - 1}.`;
  reveal("other");
  replace("other", fill(card(`This report has nothing at ${here.hash}`,
    el("p", {}, `The link may be for another report. ${range} `, link(`topic-${chosen}`, `Show the ${data.unit}s`))), { role: "alert" }));
}

function route() {
  here = readAddress();
  const [part, draw] = VIEWS.get(here.kind) ?? ["other", () => false];
  const query = here.kind === "search" ? (here.options.q ?? "") : "";
  if (byId("search").value !== query) byId("search").value = query;
  reveal(part);
  if (draw() === false) showMissing();
  [...byId("tabs").children].forEach((tab, place) => {
    const isCurrent = place ? [here.view, here.kind].includes(tab.dataset.view) : !byId("topics").hidden;
    if (isCurrent) tab.setAttribute("aria-current", "page");
    else tab.removeAttribute("aria-current");
  });
  drawUnsaved();
  relink();
}

// On a phone the header and the list would fill the screen, and a new topic would go unseen.
function scrollToView() {
  const top = () => byId("heading").getBoundingClientRect().top;
  if (byId("topics").hidden || top() < 0) scrollTo(0, 0);
  if (here.kind === "topic" && top() > 0.5 * innerHeight) byId("chosen").scrollIntoView();
}

function follow() {
  route();
  if (history.state) recall(history.state);
  else scrollToView();
  // The link that was followed may have gone with its view.
  const { activeElement } = document;
  if (!activeElement.getClientRects().length || activeElement.matches("body, #search")) {
    (here.kind === "search" ? byId("search") : document.querySelector("main")).focus({ preventScroll: true });
  }
}

if (!COMPARED.size) document.querySelector("[data-view=compare]").remove();
for (const section of byId("fit").querySelectorAll(".card")) addSavers(section);
setUpTopics();
setUpPrinting();
addEventListener("hashchange", follow);
addEventListener("keydown", searchKeys);
byId("search").addEventListener("input", typed);
addEventListener("storage", takeOtherTabsNames);
route();
if (history.state) recall(history.state);
else scrollToView();
