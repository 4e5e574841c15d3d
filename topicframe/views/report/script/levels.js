// The topics joined into fewer and broader ones, at any level of their tree.

// The nodes that are left when there are n, each with its topics in use, the largest first.
function nodesAt(n) {
  const nodes = new Map(data.topics.map((topic, number) => [number, { members: [number], share: topic.share }]));
  data.joins.slice(0, data.topics.length - n).forEach(([first, second, isCopy, words], step) => {
    const parts = [first, second].map((node) => nodes.get(node));
    for (const node of [first, second]) nodes.delete(node);
    nodes.set(data.topics.length + step, {
      members: parts.flatMap((part) => part.members), share: parts[0].share + parts[1].share, words, isCopy,
    });
  });
  return [...nodes.values()]
    .map((node) => ({ ...node, members: used.filter((number) => node.members.includes(number)) }))
    .filter((node) => node.members.length)
    .sort((a, b) => b.share - a.share);
}

const nodeWords = ({ members, words }) => (members.length > 1 ? words.join(", ") : topWords(members[0], 8));

function nodeCard(node) {
  const line = (lead, share) => el("div", { class: "line" }, lead, el("span", { class: "value" }, percent(share)));
  return card(line(el("bdi", { class: "grow" }, nodeWords(node)), node.share),
    node.members.map((number) => line(el("span", { class: "clip" }, topicLink(number)), data.topics[number].share)),
    node.isCopy && note(`These are copies of one ${data.unit}.`));
}

function drawLevel(n) {
  const nodes = nodesAt(n);
  const line = (node) => [node.members.join(" "), +node.share.toPrecision(4), nodeWords(node)];
  byId("level-count").textContent = n;
  replace("level",
    tiles(nodes, nodeCard),
    el("p", { class: "note" }, `For a whole report at this level, with its own words, ${data.passage}s, charts and intervals:`),
    el("pre", {}, data.rebuildMerged.replaceAll(data.levelMark, n)),
    savers("Level", { CSV: () => saveCsv(`Level of ${n}`, [["topics", "share", "words"], ...nodes.map(line)]) }));
}

// False if the address asks for a level that the tree lacks.
function showLevels() {
  const { n = `${Math.round(Math.sqrt(2 * used.length))}` } = here.options;
  if (!data.joins.length || !/^\d+$/.test(n) || n < 1 || n > used.length) return false;
  function input({ target }) {
    amend({ n: target.value });
    drawLevel(+target.value);
  }
  replace("other",
    note(`${Unit}s that are worded and used alike are joined. Each card is a broader ${data.unit}, with its words, its share of`
      + ` all tokens, and the ${data.unit}s in it.`),
    el("label", { class: "slider levels" }, "Broad",
      el("input", { id: "level-slider", type: "range", min: 1, max: used.length, value: n, "aria-label": `Number of ${data.unit}s`, input }),
      "Fine", el("b", {}, el("output", { id: "level-count" }), ` ${data.unit}s`)),
    el("div", { id: "level" }));
  drawLevel(+n);
}
