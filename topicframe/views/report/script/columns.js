// What metadata says of a topic or theme: prevalence, trends and effects.

const figuresAt = (source, number, n) =>
  Object.fromEntries(["share", "lower", "upper", "depends", "p_adjusted", "reasons"].map((part) => [part, source[part]?.[number][n]]));

// What the intervals of a chart or an effect rest on.
const remarksOn = ({ name, cluster, overlooked, caveat }) => [
  cluster && `Intervals are clustered by ${cluster}.`,
  overlooked && `They are too narrow: ${name} is the same within each ${overlooked}, and those differ. Cluster by ${overlooked}.`,
  caveat,
].filter(Boolean).join(" ");
const tooFew = () => note(`Too few documents share any value of this column. A figure needs ${data.fewest}.`);

function prevalenceRows(column, number) {
  const [across, within] = column.codes[number];
  return across.map((code, n) => {
    const values = column.values.map((own, axis) => own[column.codes[number][axis][n]]);
    const documents = column.documents[number][n];
    return {
      code, value: values[0], group: within?.[n] ?? 0, position: column.positions?.[code], label: values.join(", "),
      documents, cells: [...values, documents], ...figuresAt(column, number, n),
    };
  });
}

// Drawn when it is first opened.
function figuresTable(head, lines) {
  const click = () => details.children.length < 2 && details.append(table(head, lines()));
  const details = el("details", { class: "note" }, el("summary", { click }, "Figures"));
  return details;
}

function trendFigure(title, column, number, rows, width) {
  const size = (group) => rows.reduce((sum, row) => sum + (row.group === group) * row.documents, 0);
  const groups = [...new Set(rows.map((row) => row.group))].sort((a, b) => size(b) - size(a) || a - b).map((group) => ({
    name: column.values[1]?.[group],
    points: rows.filter((row) => row.group === group),
    smooth: column.curves[group]?.positions.map((position, n) => ({ position, ...figuresAt(column.curves[group], number, n) })),
  }));
  const key = column.axes.length > 1 ? groups.map((group) => group.name) : [];
  const smooth = groups.flatMap(({ name, smooth = [] }) =>
    smooth.map((row) => [row.position, ...(key.length ? [name] : []), row.share, row.lower, row.upper]));
  const caption = [
    `A dot is the expected share of a ${data.whole} at that ${rows[0].value.includes(" to ") ? "range" : "value"}.`,
    smooth.length && "A line is the smooth trend, and its band a 95% interval for the trend, not for the dots.",
    groups.some((group) => !group.smooth) && "An upright line is a dot's 95% interval.",
    remarksOn(column),
  ].filter(Boolean).join(" ");
  const [answer, figures] = [readout(), ["share", "lower", "upper"]];
  return [curves(groups, width, column.axes[0], answer), legend(key), answer, note(caption), savers(title, {
    SVG: () => saveSvg(title, curves(groups, 640, column.axes[0]), caption, key),
    CSV: () => saveCsv(title,
      [[...column.axes, "documents", ...figures], ...rows.map((row) => [...row.cells, row.share, row.lower, row.upper])]),
    "Trend CSV": smooth.length && (() => saveCsv(`Trend of ${title}`, [[...column.axes, ...figures], ...smooth])),
  })];
}

const prevalenceCaption = (column) =>
  `Bars are the expected share of a ${data.whole}, and lines are 95% intervals. ${remarksOn(column)}`;

function prevalenceFigure(subject, column, number, width) {
  const [title, rows] = [`By ${column.name}. ${subject}`, prevalenceRows(column, number)];
  if (!rows.length) return tooFew();
  const figure = new Set(rows.map((row) => row.position)).size > 2
    ? trendFigure(title, column, number, rows, width)
    : barFigure(title, rows, { head: [...column.axes, "documents"], caption: prevalenceCaption(column) });
  return [figure, figuresTable([column.name, `${capital(data.whole)}s`, "Share (95% interval)"],
    () => rows.map((row) => [row.label, whole(row.documents), describe(row)]))];
}

const contrast = (effect, n) => effect.isInteraction ? `Interaction${effect.baseline === null ? "" : `: ${effect.values[n]} against ${effect.baseline}`}`
  : effect.baseline === null ? `One more unit of ${effect.name}` : `${effect.values[n]} against ${effect.baseline}`;

const SIGNIFICANT = 0.05;
const pValue = (p) => (p == null ? "" : p < 0.001 ? "<0.001" : p.toFixed(3));

function effectFigure(title, effect, figures, head) {
  if (!figures.length) return tooFew();
  const rows = figures.map((row) => ({ ...row, clear: row.p_adjusted != null && row.p_adjusted < SIGNIFICANT }));
  const caption = `Bars are differences in a ${data.whole}'s expected share, under the formula ${effect.formula}, and lines are`
    + ` 95% intervals. * and a blue bar mark a difference with p < ${SIGNIFICANT} after adjusting for all ${data.unit}s and values.`
    + (effect.isInteraction ? " An interaction is how much the effect of one column differs with the other." : "")
    + ` A grey one may be chance, even if its interval misses 0. ${remarksOn(effect)}`
    + (rows.some((row) => row.depends) ? " † Another run may give another figure." : "");
  const line = (row) => [textOf(row), describe(row, signed) + marksOf(row) + (row.reasons ? ` (${row.reasons})` : ""), pValue(row.p_adjusted)];
  return [
    barFigure(title, rows, { head, caption, format: signed, measure: "estimate", axis: "Difference, in percentage points" }),
    figuresTable([capital(head[0] === "topic" ? data.unit : head[0]), "Points (95% interval)", "Adjusted p"], () => rows.map(line)),
  ];
}

// `source` has the columns and effects of all topics, or of all themes.
function metadataCards(subject, source, number, width) {
  return [
    ...source.columns.map((column) => card(`By ${column.name}`, prevalenceFigure(subject, column, number, width))),
    ...source.effects.map((effect) => card(`Effect of ${effect.name}`, effectFigure(`Effect of ${effect.name}. ${subject}`, effect,
      effect.values.map((value, n) => ({ label: contrast(effect, n), cells: [value, effect.baseline], ...figuresAt(effect, number, n) })),
      ["value", "baseline"]))),
  ];
}

function showColumn(column) {
  replace("other",
    note(`The expected share of each ${data.unit} by ${column.name}. Each chart has its own scale.`),
    tiles(sorted(used), (number) => card(topicLink(number), prevalenceFigure(fullLabel(number), column, number, 330))));
}

function showEffect(effect) {
  if (!effect.values.length) return replace("other", tooFew());
  replace("other", paged([...effect.values.keys()], (n) => {
    const rows = used.map((number) => ({ ...topicRow(number), ...figuresAt(effect, number, n) }));
    rows.sort((a, b) => b.share - a.share);
    return card(contrast(effect, n), effectFigure(contrast(effect, n), effect, rows, TOPIC_COLUMNS));
  }, el("div", { class: "pair" }), 4));
}

function showThemes() {
  replace("other", paged([...data.themes.list.entries()], ([place, { name, topics, share, stable }]) => {
    return el("div", { class: "stack" },
      el("div", {}, el("h2", {}, el("bdi", {}, name), " ", badgeOf(markFor(stable))),
        note(`${percent(share)} of all tokens, in these ${data.unit}s: `, joined(topics.map((number) => topicLink(number)), "; "))),
      el("div", { class: "tiles" }, metadataCards(`Theme: ${name}`, data.themes, place, 330).map((own) => tagged(own, name))));
  }, el("div", { class: "stack" }), 12));
}
