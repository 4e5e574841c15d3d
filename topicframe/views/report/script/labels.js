// How a topic is called wherever it appears: its number, name, words and stability.

// The reader's own names, by topic. They last in this browser, if it allows that.
const STORE = `topicframe names ${data.fingerprint}`;
let renamed = {};

// Another tab may have changed them. Where nothing can be stored, this page's own are all there are.
let canStore = true;
function loadNames() {
  try {
    if (canStore) renamed = JSON.parse(localStorage.getItem(STORE)) ?? {};
  } catch {}
}
loadNames();

function keepNames() {
  try {
    localStorage.setItem(STORE, JSON.stringify(renamed));
  } catch {
    canStore = false;
  }
}

const nameOf = (number) => renamed[number] ?? data.topics[number].name ?? "";

// An automatic name stands in until the topic has another.
const shownName = (number) => nameOf(number) || (data.topics[number].automatic ?? "");
const isAutomatic = (number) => !nameOf(number) && Boolean(shownName(number));

// The words of a topic, by log p(word | topic) − (1 − λ) log p(word), or by their place in FREX.
const FREX = "frex";
function rankedWords(number, weight) {
  return data.topics[number].words
    .filter(([, share]) => share > 0)
    .map(([label, share, lower, upper, overall, place = data.topWords]) => {
      const score = weight === FREX ? -place : Math.log(share) - (1 - weight) * Math.log(overall || 1);
      return { label, share, lower, upper, score };
    })
    .sort((a, b) => b.score - a.score)
    .slice(0, data.topWords);
}

const topWords = (number, length, weight = 1) =>
  rankedWords(number, weight).slice(0, length).map((word) => word.label).join(", ");

function wordsLabel(number, length = 4, weight = 1) {
  const { unused, withheld } = data.topics[number];
  return withheld ? "(withheld)" : (unused ? "(unused) " : "") + topWords(number, length, weight);
}

const markedName = (number) => shownName(number) + (isAutomatic(number) ? " (automatic)" : "");
const label = (number, length) => (shownName(number) && `${markedName(number)}: `) + wordsLabel(number, length);

// The same in the page, where italics mark an automatic name.
const labelView = (number, length, weight) => [
  shownName(number) && el("span", { class: isAutomatic(number) ? "name automatic" : "name" }, `${shownName(number)}: `),
  el("span", { class: "words" }, wordsLabel(number, length, weight)),
];

// Empty where it is not known.
const markFor = (stable) => ({ true: "stable", false: "unstable" })[stable] ?? "";
const markOf = (number) => markFor(data.stability[number]?.stable);
const badgeOf = (mark) => mark && el("span", { class: `badge ${mark}` }, mark);
const badge = (number) => badgeOf(markOf(number));

// As plain text, for files and tooltips.
const markedNumber = (number) => `${Unit} ${number}${markOf(number) && ` (${markOf(number)})`}`;
const fullLabel = (number, length) => `${markedNumber(number)}: ${label(number, length)}`;

// The mark comes before the words, which a narrow place cuts off.
const topicLink = (number, length) =>
  link(`topic-${number}`, el("b", {}, `${number} `), markOf(number) && [badge(number), " "], el("bdi", {}, labelView(number, length)));
const authorLink = (place) => link(`author-${place}`, el("bdi", {}, data.authors[place].name));

// The columns that say, in a file, which topic a row is about.
const TOPIC_COLUMNS = ["topic", "name", "stability"];
const topicCells = (number) => [number, markedName(number), markOf(number)];
const topicRow = (number) => ({ label: topicLink(number, 3), text: fullLabel(number, 3), cells: topicCells(number) });
