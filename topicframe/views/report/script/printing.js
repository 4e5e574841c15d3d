// On paper a topic is a sheet of its own, without the list, the map or the controls.

let printsAll = false;

// A card may land on a later page than the heading that says what it is about.
function tagged(own, subject) {
  own.firstChild.append(el("span", { class: "note tag" }, ` · ${subject}`));
  return own;
}

function sheet(number) {
  const cards = [card("Words", wordsFigure(number)), ...topicCards(number, 320)].map((own) => tagged(own, markedNumber(number)));
  const pairs = cards.flatMap((own, place) => (place % 2 ? [] : [el("div", { class: "abreast" }, own, cards[place + 1])]));
  return el("article", {}, el("h2", {}, headingOf(number)), note(sizeOf(number)), pairs, typicalCard(number, weight()));
}

function setUpPrinting() {
  const start = (all) => () => {
    printsAll = all;
    print();
  };
  replace("printing", button(`Print this ${data.unit}`, start(false)), button("Print all", start(true)));
  addEventListener("beforeprint", () => byId("topics").hidden || replace("sheets", (printsAll ? sorted(used) : [chosen]).map(sheet)));
  addEventListener("afterprint", () => {
    printsAll = false;
    replace("sheets");
  });
}
