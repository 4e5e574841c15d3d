"use strict";
const form = document.forms[0];
const tasks = [...form.querySelectorAll("[data-task]")].map((box) => box.dataset.task);
const answerTo = (task) => form.elements[task].value;
let unsaved = false;

function showProgress() {
  form.querySelector("output").textContent = `${tasks.filter(answerTo).length} of ${tasks.length} answered`;
}

form.addEventListener("change", () => {
  unsaved = true;
  showProgress();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // Only letters and digits are kept, so that a spreadsheet cannot take the name for a formula.
  const coder = form.elements.coder.value.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim() || "coder";
  const lines = ["task,answer,coder", ...tasks.map((task) => `${task},${answerTo(task)},${coder}`)];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff" + lines.join("\r\n") + "\r\n"], { type: "text/csv" }));
  link.download = `answers-${coder}.csv`;
  link.click();
  unsaved = false;
});

window.addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

showProgress();
