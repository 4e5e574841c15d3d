// The list of topics, the map, and the chosen topic.

let chosen = data.order[0];
const weight = () => byId("relevance").valueAsNumber;
const replace = (id, ...children) => byId(id).replaceChildren(...children.flat(2).filter(Boolean));

function drawList() {
  const top = data.topics[data.order[0]].share;
  replace("list", data.order.map((number) => {
    const { share, unused } = data.topics[number];
    return el("a", { href: `#topic-${number}`, id: `row-${number}`, class: unused ? "unused" : "", tabindex: -1 },
      el("span", { class: "line" },
        el("span", { class: "number" }, `${number}`),
        el("bdi", { class: "clip" }, label(number, 6)),
        data.stability[number]?.stable === false && el("span", { class: "value warn" }, "unstable"),
        el("span", { class: "value" }, percent(share))),
      el("span", { class: "size", style: `width:${(100 * share) / top}%` }));
  }));
}

// The map repeats the list, so it stays out of the keyboard's way.
function drawMap() {
  replace("map", data.order.filter((number) => data.topics[number].circle).map((number) => {
    const [x, y, r] = data.topics[number].circle.map((value) => 170 * value);
    const size = Math.min(16, (3 * r) / Math.max(2, `${number}`.length));
    return shape("a", { href: `#topic-${number}`, id: `circle-${number}`, tabindex: -1 },
      shape("title", {}, `${Unit} ${number}: ${label(number)}`),
      shape("circle", { cx: x, cy: -y, r: Math.max(r, 2) }),
      size >= 8 && shape("text", { x, y: -y, style: `font-size:${size}px` }, `${number}`));
  }));
}

function drawWords() {
  const words = rankedWords(chosen, weight());
  const spellings = new Set(words.flatMap((word) => fold(word.label).split(/[ _]/)));
  const typical = data.topics[chosen].documents ?? [];
  byId("weight").textContent = `λ = ${weight().toFixed(1)}`;
  replace("words", bars(words));
  byId("typical").parentElement.hidden = !typical.length;
  replace("typical", typical.map(([place, share]) => documentView(place, spellings, el("b", {}, percent(share)))));
}

function markChosen() {
  for (const node of byId("topics").querySelectorAll("[aria-current], .near")) {
    node.removeAttribute("aria-current");
    node.classList.remove("near");
    node.setAttribute("tabindex", -1);
  }
  const [list, row] = [byId("list"), byId(`row-${chosen}`)];
  fill(row, { "aria-current": true, tabindex: 0 }, []);
  byId(`circle-${chosen}`)?.setAttribute("aria-current", true);
  for (const [other] of data.topics[chosen].near ?? []) byId(`circle-${other}`).classList.add("near");
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, lowest));
}

function showTopic(number) {
  chosen = number;
  const { share, unused, members, near = [], authors = [] } = data.topics[number];
  const stability = data.stability[number];
  replace("heading", `${Unit} ${number}: `, el("bdi", {}, label(number)));
  replace("size",
    members !== undefined && `${count(members, "document")}, `,
    `${percent(share)} of all tokens`,
    unused && `. This ${data.unit} holds next to nothing, so its words may be chance.`,
    stability && [". ", el("span", { class: stability.stable ? "good" : "warn" }, stability.text)]);
  replace("near", near.map(([other, overlap]) => el("div", { class: "line note" },
    el("span", { class: "clip" }, topicLink(other)), `similarity ${overlap.toFixed(2)}`)));
  const cards = data.columns.length + (authors.length > 0);
  const room = byId("heading").clientWidth + 14;
  const width = room / Math.max(1, Math.min(cards, Math.floor(room / 314))) - 48;
  byId("charts").hidden = !cards;
  replace("charts",
    data.columns.map((column) => card(`By ${column.name}`, prevalenceChart(column, number, width), column.caveat && note(column.caveat))),
    authors.length > 0 &&
      card("Most typical authors", bars(authors.map(([place, share]) => ({ label: authorLink(place), share })))));
  drawWords();
  markChosen();
}

byId("relevance").addEventListener("input", () => {
  drawWords();
  for (const number of data.order) {
    byId(`row-${number}`).querySelector("bdi").textContent = label(number, 6, weight());
  }
});

byId("list").addEventListener("keydown", (event) => {
  const place = data.order.indexOf(chosen);
  const next = { ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: data.order.length - 1 }[event.key];
  if (data.order[next] === undefined) return;
  event.preventDefault();
  showTopic(data.order[next]);
  history.replaceState(null, "", `#topic-${chosen}`);
  byId(`row-${chosen}`).focus();
});
