// On paper a topic is a sheet of its own, without the list, the map or the controls.

let printsAll = false;

function sheet(number) {
  const cards = [card("Words", wordsFigure(number)), ...topicCards(number, 320)];
  const typical = typicalCard(number, weight());
  // A card may land on a later page than the heading.
  for (const own of [...cards, typical].filter(Boolean)) own.firstChild.append(el("span", { class: "value" }, ` ${Unit} ${number}`));
  const pairs = cards.flatMap((own, place) => (place % 2 ? [] : [el("div", { class: "abreast" }, own, cards[place + 1])]));
  return el("article", {}, el("h2", {}, headingOf(number)), note(sizeOf(number)), pairs, typical);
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
