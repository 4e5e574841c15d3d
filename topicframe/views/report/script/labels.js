// How a topic is called wherever it appears: its number, name, words and stability.

// The reader's own names, by topic. They last in this browser, if it allows that.
const STORE = `topicframe names ${data.fingerprint}`;
let renamed = {};
try {
  renamed = JSON.parse(localStorage.getItem(STORE)) ?? {};
} catch {}

function keepNames() {
  try {
    localStorage.setItem(STORE, JSON.stringify(renamed));
  } catch {}
}

const nameOf = (number) => renamed[number] ?? data.topics[number].name ?? "";

// The words of a topic, by log p(word | topic) − (1 − λ) log p(word).
function rankedWords(number, weight) {
  return data.topics[number].words
    .filter(([, share]) => share > 0)
    .map(([label, share, lower, upper, overall]) => {
      return { label, share, lower, upper, score: Math.log(share) - (1 - weight) * Math.log(overall || 1) };
    })
    .sort((a, b) => b.score - a.score)
    .slice(0, data.topWords);
}

const topWords = (number, length, weight = 1) =>
  rankedWords(number, weight).slice(0, length).map((word) => word.label).join(", ");

function label(number, length = 4, weight = 1) {
  const name = nameOf(number);
  return (name && `${name}: `) + (data.topics[number].unused ? "(unused) " : "") + topWords(number, length, weight);
}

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
  link(`topic-${number}`, el("b", {}, `${number} `), markOf(number) && [badge(number), " "], el("bdi", {}, label(number, length)));
const authorLink = (place) => link(`author-${place}`, el("bdi", {}, data.authors[place].name));

// The columns that say, in a file, which topic a row is about.
const TOPIC_COLUMNS = ["topic", "name", "stability"];
const topicCells = (number) => [number, nameOf(number), markOf(number)];
const topicRow = (number) => ({ label: topicLink(number, 3), text: fullLabel(number, 3), cells: topicCells(number) });
