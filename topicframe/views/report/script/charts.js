// Bars and curves. A row is { label, share, lower, upper }, with `text` if its label is not plain.

const textOf = (row) => row.text ?? row.label;

// Where a value lies, from 0 to 1, on a scale that holds 0 and all of these rows.
function scaleOf(rows) {
  const low = -largest(rows.map((row) => -(row.lower ?? row.share ?? 0)));
  const high = largest(rows.map((row) => row.upper ?? row.share ?? 0));
  return (value) => (value - low) / (high - low || 1);
}

// It answers a tap, which shows no tooltip.
const readout = () => el("p", { class: "note readout", "aria-live": "polite" });

// The roundest values within the rows' range, of which there are three or more, and 0 among them.
function ticksOf(rows) {
  const at = scaleOf(rows);
  const power = 10 ** Math.floor(Math.log10(1 / (at(1) - at(0))));
  const every = (step) => Array.from({ length: 17 }, (_, n) => (n - 8) * step * power)
    .filter((value) => at(value) > -1e-9 && at(value) < 1 + 1e-9);
  return [5, 2, 1, 0.5, 0.2].map(every).find((ticks) => ticks.length >= 3);
}
const tickText = (value) => `${value < 0 ? "−" : value > 0 ? "+" : ""}${+Math.abs(100 * value).toPrecision(3)}`;
const marksOf = (row) => (row.clear ? " *" : "") + (row.depends ? " †" : "");
const fillOf = (row) => (row.clear === false ? "fill doubtful" : "fill");

// `axis` names the unit of an axis of differences under the bars.
function bars(rows, format = percent, axis) {
  const [at, answer] = [scaleOf(rows), readout()];
  const span = (kind, a, b) =>
    el("span", { class: kind, style: `left:${100 * at(Math.min(a, b))}%;width:${100 * Math.abs(at(b) - at(a))}%` });
  return [el("div", { class: "bars" }, rows.map((row) => {
    const title = `${textOf(row)}: ${describe(row, format)}`;
    return [
      el("span", { class: "clip", dir: "auto", title: textOf(row) }, row.label),
      el("span", { class: `track ${row.series ?? ""}`, role: "img", title, click: () => (answer.textContent = title) },
        (at(0) > 0 || axis) && span("zero", 0, 0),
        row.share != null && span(fillOf(row), 0, row.share),
        row.lower != null && span("whisker", row.lower, row.upper)),
      el("span", { class: "value" }, row.share == null ? "no figure" : format(row.share), marksOf(row)),
    ];
  }), axis && [
    el("span"),
    el("span", { class: "axis" }, ticksOf(rows).map((value) => el("span", { style: `left:${100 * at(value)}%` }, tickText(value)))),
    el("span"),
    el("span", { class: "note axis-name" }, axis),
  ]), answer];
}

// The same bars as a drawing, to save.
function drawnBars(rows, format = percent, axis) {
  const short = (row) => textOf(row).replace(/^(.{70}).{2,}/su, "$1…");
  const pen = el("canvas").getContext("2d");
  pen.font = "12px Arial, sans-serif";
  const left = Math.ceil(1.1 * largest(rows.map((row) => pen.measureText(short(row)).width))) + 10;
  const [at, height, middle] = [scaleOf(rows), 18 * rows.length, { "text-anchor": "middle" }];
  const x = (value) => left + 280 * at(value);
  return shape("svg", { viewBox: `0 0 ${left + 460} ${height + (axis ? 40 : 0)}` },
    rows.map((row, place) => shape("g", { class: row.series ?? "", transform: `translate(0 ${18 * place + 9})` },
      shape("text", { class: "ink", x: left - 8, y: 4, "text-anchor": "end" }, short(row)),
      row.share != null &&
        shape("rect", { class: fillOf(row), x: x(Math.min(row.share, 0)), width: Math.abs(x(row.share) - x(0)), y: -7, height: 14 }),
      row.lower != null && shape("line", { class: "whisker", x1: x(row.lower), x2: x(row.upper) }),
      shape("text", { x: left + 288, y: 4 }, describe(row, format), marksOf(row)))),
    shape("line", { class: "zero", x1: x(0), x2: x(0), y2: height }),
    axis && shape("g", { transform: `translate(0 ${height + 2})` },
      shape("line", { class: "zero", x1: left, x2: left + 280 }),
      ticksOf(rows).map((value) => [
        shape("line", { class: "zero", x1: x(value), x2: x(value), y2: 4 }),
        shape("text", { x: x(value), y: 17, ...middle }, tickText(value)),
      ]),
      shape("text", { x: left + 140, y: 33, ...middle }, axis)));
}

const legend = (names) =>
  names.length > 0 && el("p", { class: "note key" }, names.map((name, place) => el("bdi", { class: `series-${place}` }, name)));

// Bars with their caption and files. In the CSV file, a row's `cells` or else its label come before its figures.
function barFigure(title, rows, { head, caption, format, key = [], measure = "share", axis }) {
  const parts = rows.some((row) => row.lower != null) ? ["lower", "upper"] : [];
  parts.push(...["p_adjusted", "depends"].filter((part) => rows.some((row) => row[part] != null)));
  const line = (row) => [...(row.cells ?? [textOf(row)]), row.share, ...parts.map((part) => row[part])];
  return [legend(key), bars(rows, format, axis), note(caption), savers(title, {
    SVG: () => saveSvg(title, drawnBars(rows, format, axis), caption, key),
    CSV: () => saveCsv(title, [[...head, measure, ...parts.map((part) => part.replace("depends", "depends_on_run"))], ...rows.map(line)]),
  })];
}

// Round levels from 0. One doubtful stretch must not flatten the rest of the picture.
function levelsOf(groups) {
  const tallest = largest(groups.flatMap((group) => [...group.points, ...(group.smooth ?? [])]).map((row) => row.share)) || 1;
  const bounds = groups.flatMap((group) => (group.smooth ?? group.points).map((row) => row.upper));
  const highest = Math.max(tallest, Math.min(largest(bounds), 2 * tallest));
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  const step = [1, 2, 2.5, 5, 10].map((n) => n * power).find((size) => 4 * size >= highest);
  return Array.from({ length: Math.ceil(highest / step - 1e-9) + 1 }, (_, n) => n * step);
}

const nearest = (rows, distance) => rows.reduce((a, b) => (distance(b) < distance(a) ? b : a));

// The rows to label: both ends, and others at even steps that leave each label its room.
function spread(rows, x, room) {
  const [start, end] = [x(rows[0]), x(rows.at(-1))];
  const steps = Math.max(1, Math.floor((end - start) / (1.2 * room)));
  const even = Array.from({ length: steps }, (_, n) => nearest(rows, (row) => Math.abs(x(row) - start - (n * (end - start)) / steps)));
  let free = 0;
  return [...even.filter((row) => x(row) >= free && x(row) <= end - room && (free = x(row) + room)), rows.at(-1)];
}

// Groups of { points, smooth }, whose rows also have a position: dots, and a line inside its band.
function curves(groups, width, across, answer) {
  const points = groups.flatMap((group) => group.points).sort((a, b) => a.position - b.position);
  const tick = (row) => row.value.replace(/ to (?!-)/, "–");
  const room = 7 * largest(points.map((row) => tick(row).length)) + 16;
  const [height, left, right, above, below] = [190, 58, Math.min(room / 2 - 8, 58), 8, 38];
  const places = groups.flatMap((group) => [...group.points, ...(group.smooth ?? [])]).map((row) => row.position);
  const [levels, first, last] = [levelsOf(groups), Math.min(...places), Math.max(...places)];
  const x = (row) => left + ((row.position - first) / (last - first)) * (width - left - right);
  const y = (share) => height - below - Math.min(share / levels.at(-1), 1) * (height - above - below);
  const path = (rows, part) => rows.map((row) => `${x(row)},${y(row[part])}`);
  const says = (row) => `${row.label}: ${describe(row)}, from ${count(row.documents, data.whole)}`;
  const draw = ({ points, smooth }, place) => shape("g", { class: `series-${place}` },
    smooth ? [
      shape("polygon", { class: "band", points: [...path(smooth, "lower"), ...path(smooth, "upper").reverse()].join(" ") }),
      shape("polyline", { class: "curve", points: path(smooth, "share").join(" ") }),
    ] : points.map((row) => shape("line", { class: "reach", x1: x(row), x2: x(row), y1: y(row.lower), y2: y(row.upper) })),
    points.map((row) => shape("circle", { class: "dot", cx: x(row), cy: y(row.share), r: smooth ? 2 : 3 }, shape("title", {}, says(row)))));
  const ring = shape("circle", { class: "ring" });
  // A finger is wider than a dot, so the nearest one answers.
  function click(event) {
    const tap = new DOMPoint(event.clientX, event.clientY).matrixTransform(event.currentTarget.getScreenCTM().inverse());
    const meant = nearest(points, (row) => Math.hypot(x(row) - tap.x, y(row.share) - tap.y));
    fill(ring, { cx: x(meant), cy: y(meant.share), r: 6 });
    answer.textContent = says(meant);
  }
  const middle = { "text-anchor": "middle" };
  return shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Expected share by ${across}`, click },
    levels.map((level) => [
      shape("line", { class: "grid", x1: left, x2: width - right, y1: y(level), y2: y(level) }),
      shape("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, `${+(100 * level).toPrecision(3)}%`),
    ]),
    spread(points, x, room).map((row) => [
      shape("line", { class: "zero", x1: x(row), x2: x(row), y1: y(0), y2: y(0) + 4 }),
      shape("text", { class: "tick", x: x(row), y: y(0) + 17, ...middle }, tick(row)),
    ]),
    shape("text", { x: (left + width) / 2, y: height - 4, ...middle }, across),
    shape("text", { transform: `translate(11 ${(y(0) + above) / 2}) rotate(-90)`, ...middle }, "Expected share"),
    groups.map(draw), ring);
}
