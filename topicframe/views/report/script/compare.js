// Authors' profiles, and two authors or two values of a column side by side.

function authorCard(place) {
  const { name, documents, topics } = data.authors[place];
  const main = topics.filter(([, share], rank) => rank === 0 || (rank < data.profileTopics && share >= 0.01));
  const other = place === 0 ? 1 : 0;
  return card([authorLink(place), " ", el("span", { class: "value" }, count(documents, data.whole))],
    barFigure(`Main ${data.unit}s of ${name}`, main.map(([number, share]) => ({ ...topicRow(number), share })),
      { head: TOPIC_COLUMNS, caption: `Each ${data.unit}'s share of this author's writing.` }),
    data.authors.length > 1 && note(el("a", { href: addressOf("compare", { of: "author", a: `${place}`, b: `${other}` }) }, "Compare")));
}

function showAuthors(places) {
  replace("other",
    note(`Each author's main ${data.unit}s, on a scale of their own. Those who wrote most come first; search finds the rest.`),
    tiles(places, authorCard));
}

// What can be compared. `figures` gives, for one of the `names`, a Map from topic to { share, lower, upper }.
const COMPARED = new Map([
  ...data.columns.map((column, place) => [`by-${place}`, {
    text: column.name,
    isOrdered: Boolean(column.positions),
    // What is merged into the others differs by topic.
    names: column.axes.length > 1 ? [] : column.values[0].filter((value) => value !== data.others),
    caption: `${prevalenceCaption(column)} A value that a ${data.unit}'s chart merges with others has no figure.`,
    figures: (code) => new Map(used.map((number) => [number, prevalenceRows(column, number).find((row) => row.code === code)])),
  }]),
  ["author", {
    text: "authors",
    names: data.authors.map((author) => author.name),
    caption: `Each ${data.unit}'s share of an author's writing. With many authors, their least ${data.unit}s have no figure.`,
    figures: (place) => new Map(data.authors[place].topics.map(([number, share]) => [number, { share }])),
  }],
].filter(([, { names }]) => names.length > 1));

// False if the address asks for what the report lacks.
function showComparison() {
  const { of = [...COMPARED.keys()][0], a = "0", order = "size" } = here.options;
  const source = COMPARED.get(of);
  const { b = source?.isOrdered ? `${source.names.length - 1}` : "1" } = here.options;
  if (!source || ![a, b].every((place) => isPlace(place, source.names))) return false;
  const [key, sides] = [[a, b].map((place) => source.names[+place]), [a, b].map((place) => source.figures(+place))];
  const shares = (number) => sides.map((side) => side.get(number)?.share ?? 0);
  const merit = order === "gap" ? (number) => shares(number)[0] - shares(number)[1] : (number) => largest(shares(number));
  const numbers = used.filter((number) => sides.some((side) => side.get(number))).sort((x, y) => merit(y) - merit(x));
  const rows = numbers.flatMap((number) => sides.map((side, n) => {
    const [{ label, text, cells }, { share, lower, upper } = {}] = [topicRow(number), side.get(number)];
    return { label: n ? "" : label, text: n ? key[1] : `${text} · ${key[0]}`, cells: [...cells, key[n]], series: `series-${n}`, share, lower, upper };
  }));
  const pick = (name, text, options, value, reset = {}) => choice(`compare-${name}`, text, options, value, (picked) => {
    amend({ of, a, b, ...reset, [name]: picked });
    route();
    byId(`compare-${name}`).focus();
  });
  const title = key.join(" and ");
  replace("other", el("div", { class: "stack" },
    el("div", { class: "controls" },
      pick("of", "Compare", [...COMPARED].map(([value, { text }]) => [value, text]), of, { a: "", b: "" }),
      pick("a", "First", [...source.names.entries()], a),
      pick("b", "Second", [...source.names.entries()], b),
      pick("order", "Sort by", [["size", "larger share"], ["gap", "first less second"]], order)),
    card(title, barFigure(title, rows, { head: [...TOPIC_COLUMNS, source.text], caption: source.caption, key }))));
}
