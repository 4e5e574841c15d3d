// The address, as in #topic-7?relevance=0.6, says all that is shown. History keeps how far the reader had got.

const CARRIED = ["relevance", "sort"]; // from one view to the next

function readAddress() {
  const [view, query] = location.hash.slice(1).split(/\?(.*)/s);
  const [kind, place] = view.split(/-(.*)/s);
  return { hash: location.hash, view, kind, place, options: Object.fromEntries(new URLSearchParams(query)) };
}
let here = readAddress();

function addressOf(view, options = {}) {
  const carried = Object.fromEntries(CARRIED.map((name) => [name, here.options[name]]));
  const query = `${new URLSearchParams(Object.entries({ ...carried, ...options }).filter(([, value]) => value))}`;
  return `#${view}${query && "?"}${query}`;
}

const link = (view, ...children) => el("a", { href: addressOf(view), "data-view": view }, ...children);
const isPlace = (text, items) => /^\d+$/.test(text) && +text < items.length;

function relink() {
  const query = addressOf("").slice(1);
  for (const node of document.querySelectorAll("[data-view]")) node.setAttribute("href", `#${node.dataset.view}${query}`);
}

// Changes the address without adding a step to the history.
function amend(options, view = here.view) {
  history.replaceState(history.state, "", addressOf(view, { ...here.options, ...options }));
  here = readAddress();
  relink();
}

const inView = (selector) => [...document.querySelectorAll(`main > :not([hidden]) ${selector}`)];

function remember() {
  if (location.hash !== here.hash) return; // the next view is on its way
  history.replaceState({
    scroll: scrollY,
    shown: inView(".more").map((more) => +more.dataset.shown),
    open: inView("details").map((details) => details.open),
  }, "");
}

function recall({ scroll, shown, open }) {
  inView(".more").forEach((more, place) => {
    while (+more.dataset.shown < shown[place] && !more.hidden) more.click();
  });
  inView("details").forEach((details, place) => open[place] && !details.open && details.firstChild.click());
  scrollTo(0, scroll);
}

let settling;
function rememberSoon() {
  clearTimeout(settling);
  settling = setTimeout(remember, 300);
}

history.scrollRestoration = "manual";
addEventListener("scroll", rememberSoon);
addEventListener("click", (event) => (event.target.closest("a[href^='#']") ? remember() : rememberSoon()), true);
