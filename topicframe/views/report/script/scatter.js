// The map of the documents: a dot for each, coloured by its largest topic.

// Steps of the golden angle keep the colours of any number of topics apart.
const colourOf = (number) => `hsl(${(215 + 137.5 * data.order.indexOf(number)) % 360} 62% 50%)`;

// The dot in the thick of a topic's own, since their mean may lie in the gap between two clusters.
function heartOf(points) {
  const sample = points.filter((_, place) => place % Math.ceil(points.length / 100) === 0);
  return nearest(sample, ([x, y]) => sample.reduce((sum, other) => sum + Math.min(Math.hypot(other[0] - x, other[1] - y), 60), 0));
}

function scatter(width) {
  const members = new Map(data.order.map((number) => [number, []]));
  for (const point of data.points) members.get(point[2]).push(point);
  const groups = [...members].filter(([, points]) => points.length);
  const [xs, ys] = [0, 1].map((axis) => data.points.map((point) => point[axis]));
  const [left, right, top, bottom] = [Math.min(...xs), largest(xs), Math.min(...ys), largest(ys)];
  const height = Math.round(Math.max(Math.min(0.62 * width, 720), Math.min(1.3 * width, 480)));
  const x = (point) => Math.round(10 + ((width - 20) * (point[0] - left)) / (right - left || 1));
  const y = (point) => Math.round(10 + ((height - 20) * (point[1] - top)) / (bottom - top || 1));
  const anchor = (number, ...children) => shape("a",
    { href: addressOf(`topic-${number}`), "data-view": `topic-${number}`, class: markOf(number), tabindex: -1 }, shape("title", {}, fullLabel(number)), children);
  // The largest topics are labelled first, and a label that would cover another is left out.
  const boxes = [];
  const labels = groups.map(([number, points]) => {
    const [heart, text] = [heartOf(points), `${number} ${shownName(number) || topWords(number, 2)}`.slice(0, 30)];
    const half = 3.3 * text.length;
    const box = { x: Math.min(Math.max(x(heart), half), width - half), y: Math.max(y(heart), 12), half };
    if (boxes.some((other) => Math.abs(other.x - box.x) < other.half + half && Math.abs(other.y - box.y) < 14)) return null;
    boxes.push(box);
    return anchor(number, shape("text", { class: isAutomatic(number) ? "automatic" : "", x: box.x, y: box.y }, text));
  });
  const r = data.points.length > 1000 && width < 600 ? 1.6 : data.points.length > 300 ? 2.5 : 4;
  return shape("svg", { id: "dots", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Map of the ${data.passage}s` },
    groups.map(([number, points]) => fill(anchor(number, points.map((point) => shape("circle", { cx: x(point), cy: y(point), r }))),
      { class: `dots ${markOf(number)}`, fill: colourOf(number) })),
    labels);
}

function showScatter() {
  if (!data.points.length) return false;
  const title = `Map of ${count(data.points.length, data.passage)}`;
  const caption = `Each dot is a ${data.passage}, near those most like it, in the colour of its largest ${data.unit}. The axes`
    + ` and long distances mean nothing. The layout draws on the ${data.unit}s, so a tidy map does not show that they are right.`
    + (used.some((number) => markOf(number) === "unstable") ? " A label in brown means unstable." : "");
  const drawing = scatter(Math.max(byId("other").clientWidth - 34, 280));
  const key = used.map((number) => fullLabel(number));
  replace("other", card(title, drawing, note(caption, ` Click or tap a dot for its ${data.unit}.`),
    savers(title, { SVG: () => saveSvg(title, drawing, [caption, ...key]) })));
}
