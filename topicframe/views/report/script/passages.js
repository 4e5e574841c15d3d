// Typical documents, or passages of split ones, with what it takes to cite them.

// Text with each whole word of the set marked.
const marked = (text, words) =>
  text.split(/([\p{L}\p{M}\p{N}]+)/u).map((piece) => (words.has(fold(piece)) ? el("mark", {}, piece) : piece));

// Pairs of a label and its value.
function facts(place) {
  const { id, source = id, row, part, authors = [], cells, tokens } = data.documents[place];
  return [
    row ? ["Row", `${row} (a position, not an id; tables call it ${source})`] : [data.passage === "passage" ? "Source" : "Id", source],
    part ? ["Passage", `${part}`] : ["Passage id", source !== id && id],
    ["By", authors.join("; ")],
    ...cells,
    ["Length", tokens && count(tokens, "token")],
  ].filter(([, value]) => value);
}

function documentView(place, words, lead) {
  const { text } = data.documents[place];
  return el("div", { class: "document" },
    note(joined([lead, ...facts(place).map(([name, value]) => el("bdi", {}, `${name}: ${value}`))], " · ")),
    text && el("blockquote", { dir: "auto" }, marked(text, words)));
}

function typicalCard(number, weight) {
  const typical = data.topics[number].documents ?? [];
  const spellings = new Set(rankedWords(number, weight).flatMap((word) => fold(word.label).split(/[ _]/)));
  const title = `Most typical ${data.passage}s`;
  const measure = `${data.unit === "group" ? "Chance of" : "Share in"} ${data.unit} ${number}`;
  const line = ([place, share]) => {
    const { id, source = id, authors = [], cells, tokens, text } = data.documents[place];
    const values = new Map(cells);
    return [...topicCells(number), id, source, share, tokens, authors.join("; "), ...data.cited.map((name) => values.get(name)), text];
  };
  const head = [...TOPIC_COLUMNS, "document", "source", "share", "tokens", "authors", ...data.cited, "excerpt"];
  return typical.length > 0 && fill(card(title,
    typical.map(([place, share]) => documentView(place, spellings, el("b", {}, `${measure}: ${percent(share)}`))),
    savers(title, { CSV: () => saveCsv(`${title}. ${fullLabel(number)}`, [head, ...typical.map(line)]) })), { class: "card flowing" });
}
