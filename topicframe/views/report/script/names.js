// Naming topics in the page, and the file that gives those names to the fit.

function rename(number, typed) {
  const name = typed.normalize("NFC").trim().replace(/\s+/g, " ");
  loadNames();
  if (name === (data.topics[number].name ?? "")) delete renamed[number];
  else renamed[number] = name;
  keepNames();
  drawUnsaved();
}

// A name from another tab shows at once, but never in place of one that is being typed here.
function takeOtherTabsNames({ key }) {
  if (key !== STORE && key !== null) return;
  loadNames();
  if (!byId("topics").hidden) drawTopic(chosen);
  for (const field of document.querySelectorAll("[data-names]")) {
    if (field !== document.activeElement || !document.hasFocus()) field.value = nameOf(field.dataset.names);
  }
  drawUnsaved();
}

function drawUnsaved() {
  const changed = Object.keys(renamed).length;
  byId("unsaved").hidden = !changed;
  replace("unsaved", `You have changed ${count(changed, "name")} in this browser, but not in the file. `,
    link("names", "Take the names away"));
}

function nameField(number) {
  const suggest = () =>
    replace("known-names", [...new Set(data.order.map(nameOf))].filter(Boolean).map((value) => el("option", { value })));
  function input({ target }) {
    rename(number, target.value);
    if (!byId("topics").hidden) drawTopic(number);
  }
  return el("input", {
    type: "text", "data-names": number, value: nameOf(number), list: "known-names", maxlength: data.longestName, dir: "auto", autocomplete: "off",
    placeholder: (byId("topics").hidden && data.topics[number].automatic) || `Name this ${data.unit}`, "aria-label": `Name of ${data.unit} ${number}`, focus: suggest, input,
  });
}

// A blank takes a name away, so a topic that never had one here is left out.
function saveNames() {
  loadNames();
  const numbers = [...data.topics.keys()].filter((number) => nameOf(number) || number in renamed);
  saveCsv("names", [["topic", "name"], ...numbers.map((number) => [number, nameOf(number)])]);
}

function discardNames() {
  if (!confirm("Discard the names that you typed?")) return;
  renamed = {};
  keepNames();
  route();
}

function showNames() {
  const line = (number) => el("div", { class: "named-row" },
    link(`topic-${number}`, el("b", {}, `${number} `), badge(number), " ", el("bdi", {}, topWords(number, 10, weight()))),
    nameField(number));
  replace("other", card(`Name and group the ${data.unit}s`,
    el("p", {}, `${Unit}s of one name form a theme. Download the names, give them to the fit, and write the report`
      + " again. Every table and plot then has them, and the report has each theme's own figures."),
    el("pre", {}, `topicframe name ${data.run} names.csv`),
    el("pre", {}, data.rebuild),
    el("p", { class: "line" }, button("Download names.csv", saveNames), button("Discard my changes", discardNames)),
    paged(sorted(data.order), line, el("div"), 100)));
}
