"use strict";
const byId = (id) => document.getElementById(id);
const { sample, items } = JSON.parse(byId("review").textContent);
const ANSWERS = new Map(Object.entries({ yes: "yes", y: "yes", true: "yes", 1: "yes", no: "no", n: "no", false: "no", 0: "no" }));

let reviewer = "";
let place = 0;
let hasUnsavedAnswers = false;

// Every page that is opened from a file shares the browser's storage. So it gets no text of a note, and each key names
// the sample and the reviewer. Each answer has its own key, or a second tab would write over the first one's.
const PREFIX = `notestat review ${sample} `;
const unstored = new Map(); // what the browser refused to keep

function recall(key) {
  if (unstored.has(key)) return unstored.get(key);
  try {
    return localStorage.getItem(PREFIX + key) ?? "";
  } catch {
    return "";
  }
}

function remember(key, value) {
  try {
    localStorage.setItem(PREFIX + key, value);
    unstored.delete(key);
  } catch {
    unstored.set(key, value);
    byId("no-storage").hidden = false;
  }
}

const sameName = (one, other) => one.toLowerCase() === other.toLowerCase();
const keyOf = (item, name) => `${item.item} ${name.toLowerCase()}`;
const answerTo = (item, name = reviewer) => recall(keyOf(item, name));
const countAnswers = (name) => items.filter((item) => answerTo(item, name)).length;
const knownReviewers = () => JSON.parse(recall("reviewers") || "[]");
const say = (message) => (byId("message").textContent = message);

function askWho() {
  const buttons = knownReviewers().map((name) => {
    const button = document.createElement("button");
    button.textContent = `Continue as ${name} (${countAnswers(name)} of ${items.length} answered)`;
    button.onclick = () => start(name);
    return button;
  });
  byId("known").replaceChildren(...buttons);
  byId("name").value = "";
  byId("work").hidden = true;
  byId("start").hidden = false;
  (buttons[0] ?? byId("name")).focus();
}

function start(name) {
  reviewer = name;
  remember("reviewers", JSON.stringify([name, ...knownReviewers().filter((other) => !sameName(other, name))]));
  byId("reviewer").textContent = name;
  byId("start").hidden = true;
  byId("work").hidden = false;
  byId("question").focus();
  goToUnanswered(0);
}

function show() {
  const item = items[place];
  for (const part of ["question", "before", "match", "after", "item"]) byId(part).textContent = item[part];
  for (const answer of ["yes", "no"]) byId(answer).setAttribute("aria-pressed", answerTo(item) === answer);
  const nAnswered = countAnswers(reviewer);
  byId("progress-text").textContent = `Mention ${place + 1} of ${items.length}; ${nAnswered} answered`;
  Object.assign(byId("progress"), { max: items.length, value: nAnswered });
  byId("passage").scrollTop = byId("match").offsetTop - 0.6 * byId("passage").clientHeight;
  say(nAnswered === items.length ? "All are answered. Press S to save your answers." : "");
}

function goTo(newPlace) {
  place = Math.max(0, Math.min(newPlace, items.length - 1));
  show();
}

function goToUnanswered(from) {
  const unanswered = [...items.keys()].filter((at) => !answerTo(items[at]));
  goTo(unanswered.find((at) => at >= from) ?? unanswered[0] ?? place);
}

function give(answer) {
  remember(keyOf(items[place], reviewer), answer);
  hasUnsavedAnswers = true;
  const wasLast = place === items.length - 1;
  goTo(place + 1);
  const nBlank = items.length - countAnswers(reviewer);
  if (wasLast && nBlank) say(`That was the last. Press U to see those that are blank (${nBlank}), or S to save.`);
}

function save() {
  // The apostrophe keeps a spreadsheet from running a name as a formula.
  const name = `"${reviewer.replace(/^(?=[=+\-@'])/, "'").replaceAll('"', '""')}"`;
  const rows = items.map((item) => `${sample},${item.item},${answerTo(item)},${name}\r\n`);
  const file = new Blob(["\ufeffsample,item,answer,reviewer\r\n", ...rows], { type: "text/csv" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = `review-answers-${reviewer.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
  hasUnsavedAnswers = false;
  say(`Your browser is saving ${countAnswers(reviewer)} answers as ${link.download}.`);
}

// The rows of a CSV file, as objects by its header. A spreadsheet may have saved it with another delimiter.
function parseRows(text) {
  const delimiter = text.match(/[,;\t]/)?.[0] ?? ",";
  const cellPattern = new RegExp(`(?:"((?:[^"]|"")*)"|([^${delimiter}\\r\\n]*))(${delimiter}|[\\r\\n]+|$)`, "gy");
  const lines = [[]];
  for (const [, quoted, bare, ending] of text.matchAll(cellPattern)) {
    lines.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim());
    if (ending !== delimiter) lines.push([]);
  }
  const [header, ...rows] = lines.filter((cells) => cells.some(Boolean));
  return rows.map((cells) => Object.fromEntries(header.map((name, at) => [name.toLowerCase(), cells[at] ?? ""])));
}

function whyNotLoaded(rows) {
  if (!rows.length || !["sample", "item", "answer"].every((name) => name in rows[0])) return "It is not a review's CSV file.";
  if (rows.some((row) => row.sample !== sample)) return "It is of another sample.";
  const owner = rows[0].reviewer?.replace(/^'/, "");
  if (owner && !sameName(owner, reviewer)) return `It holds the answers of ${owner}. To go on with them, change the reviewer.`;
  if (rows.some((row) => row.answer && !ANSWERS.has(row.answer.toLowerCase()))) return "It has an answer that is neither yes nor no.";
  return "";
}

// An answer that this browser already has is never replaced: it may be the newer one.
function load(text) {
  const rows = parseRows(text);
  const reason = whyNotLoaded(rows);
  if (reason) return say(`The file was not loaded. ${reason}`);
  const inFile = new Map(rows.map((row) => [row.item, ANSWERS.get(row.answer.toLowerCase())]));
  const answered = items.filter((item) => inFile.get(item.item));
  const added = answered.filter((item) => !answerTo(item));
  for (const item of added) remember(keyOf(item, reviewer), inFile.get(item.item));
  const nDifferent = answered.filter((item) => answerTo(item) !== inFile.get(item.item)).length;
  goToUnanswered(0);
  say(`Answers added: ${added.length}.` + (nDifferent ? ` Answers here that differ from the file's, and were kept: ${nDifferent}.` : ""));
}

const ACTIONS = {
  yes: ["y", () => give("yes")],
  no: ["n", () => give("no")],
  blank: ["b", () => give("")],
  back: ["arrowleft", () => goTo(place - 1)],
  next: ["arrowright", () => goTo(place + 1)],
  unanswered: ["u", () => goToUnanswered(place + 1)],
  save: ["s", save],
  load: ["l", () => byId("file").click()],
};
for (const [id, [key, action]] of Object.entries(ACTIONS)) {
  byId(id).onclick = action;
  document.addEventListener("keydown", (event) => {
    if (byId("work").hidden || event.ctrlKey || event.metaKey || event.altKey || event.key.toLowerCase() !== key) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) action(); // a key that is held down would answer unseen
  });
}
byId("change").onclick = askWho;
byId("who").onsubmit = (event) => {
  event.preventDefault();
  const name = byId("name").value.trim();
  if (name) start(name);
};
byId("file").onchange = async ({ target }) => {
  const text = await target.files[0].text();
  target.value = ""; // so that the same file can be chosen again
  load(text);
};
addEventListener("beforeunload", (event) => {
  if (unstored.size && hasUnsavedAnswers) event.preventDefault();
});
askWho();
