// The marking page: one question at a time, across the class.

import { $, draft, fillForm, make, parsed, pressNumber, readForm } from "./form.js";
import { outbox } from "./outbox.js";

const data = JSON.parse($("data").textContent);
const box = outbox(data, hear, showProgress);
const drafts = new Map(); // what was typed for an answer that the marker then left
let marker = data.marker ? { who: data.marker, source: `file of ${data.marker}` } : remembered();
let shown = null; // the answer as it was when it was put on the screen
let typed = ""; // the form as it was then
let view = ""; // or "added", "whole" or "like"
let showsNames = Boolean(location.hash);

const questionOf = (answer) => data.questions.find((each) => each.name === answer.question);
const answersTo = (question) => data.answers.filter((each) => each.question === question);
const isOpen = (each) => each.waiting && (each.sharedWith ?? marker?.who) === marker?.who;
const isMine = (each) => isOpen(each) || drafts.has(each.id);
const wasRefused = (each) => each.offers.some(({ who }) => who === marker?.who);
const isChanged = () => Boolean(shown) && JSON.stringify(draft()) !== typed;
const canKeep = (each) =>
  each.waiting && each.automatic !== null && !each.again && !drafts.has(each.id);

/** The marker, if this browser knows their name. Each tab is a source of its own. */
function remembered() {
  const who = localStorage.getItem("minimr marker");
  return who && { who, source: `${Date.now()} ${Math.random()}` };
}

/** Take in what the server says, and lay over it the decisions that it does not have yet. */
function hear({ states = [], since = data.since, fresh }, hasDecided) {
  Object.assign(data, fresh ?? { since });
  const answers = new Map(data.answers.map((each) => [each.id, each]));
  for (const state of fresh ? [] : states) Object.assign(answers.get(state.id) ?? {}, state);
  for (const { id, basis, version, mark, extra, comment, ticks, who, at } of box.all().values()) {
    const answer = answers.get(id);
    if (String(answer?.basis) !== String(basis)) continue;
    if (data.marker && answer.version !== version) continue; // it has been taken in already
    const settled = { waiting: false, again: "", offers: [], when: "", stands: true };
    Object.assign(answer, { mark, extra, comment, ticks, who, at }, settled);
  }
  if (!shown || hasDecided) return goOn();
  const now = answers.get(shown.id);
  const isNews = now?.at !== shown.at || now?.again !== shown.again;
  if (String(now?.basis) !== String(shown.basis))
    $("problem").textContent = "This work has just changed.";
  else if (isNews && !isChanged() && !view) show(now, true);
  else if (isNews) $("problem").textContent = `${now.who || "Someone"} has just marked this.`;
}

/** What has not reached the outbox, or has come back from it. */
function unsaved() {
  const changed = drafts.size + Number(isChanged());
  const refused = data.answers.filter(wasRefused).length;
  if (drafts.size) return [`${changed} changed, and not saved with Enter.`, true];
  if (refused && !box.status()[1]) return [`${refused} not saved, and offered again.`, true];
  return changed && !box.status()[1] ? ["Enter saves this one.", false] : null;
}

function showProgress() {
  const [words, isWarning] = unsaved() ?? box.status();
  if ($("status").textContent !== words) $("status").textContent = words;
  $("ungraded").textContent = data.ungraded ? `${data.ungraded} not autograded yet` : "";
  $("status").className = isWarning ? "unsaved" : "";
  for (const [place, { name }] of data.questions.entries()) {
    const waiting = answersTo(name).filter((each) => each.waiting).length;
    const option = $("question").options[place] ?? $("question").appendChild(new Option());
    Object.assign(option, { value: name, text: `${name}: ${waiting || "none"} waiting` });
  }
  $("question").length = data.questions.length;
}

const cellsOf = (keys) => keys.map((key) => parsed(data.cells[key]));

function filesOf(answer) {
  const links = data.notebooks[answer.notebook].files.map((file) => {
    const href = `?${new URLSearchParams({ notebook: answer.notebook, file })}`;
    return [" ", make("a", { href, target: "_blank" }, file)];
  });
  return links.length > 0 && make("p", {}, "Other files in the upload:", ...links.flat());
}

function describe({ mark, comment, who, when }) {
  const what = mark === null ? "kept the automatic mark" : `gave ${mark}`;
  return `${who || "A marker"} ${what}${when ? ` on ${when}` : ""}${comment && `: “${comment}”`}`;
}

function noticesOf(answer) {
  const { doubt, again, offers, who, mark, sharedWith, waiting } = answer;
  const note = (text, className = "") => make("p", { className }, text);
  const offered = (offer) => {
    const onclick = () => {
      fillForm(questionOf(answer), answer, offer);
      $("work").focus();
      nameTheButton();
    };
    const button = make("button", { onclick }, make("kbd", {}, "O"), " Put it in the form");
    return make("p", { className: "plain" }, `Not saved: ${describe(offer)}. `, button);
  };
  return [
    doubt && note(`In doubt, because ${doubt[0]}${doubt[1] && ` (${doubt[1]})`}.`),
    again && note(`Look again: ${again}.`),
    (who || mark !== null) && note(describe(answer), "plain"),
    ...offers.map(offered),
    filesOf(answer),
    waiting && sharedWith && note(`This was shared with ${sharedWith}.`, "plain"),
  ];
}

function withAdditions(answer, always) {
  const { added } = data.notebooks[answer.notebook];
  const more = added.length > 0 && (always || answer.doubt || answer.mayBeElsewhere);
  const heading = make("h3", {}, "Cells that the student added or changed");
  return [...cellsOf(answer.cells), ...(more ? [heading, ...cellsOf(added)] : [])];
}

function likeDoubts() {
  const alike = data.answers.filter((each) => canKeep(each) && each.doubt?.[0] === shown.doubt[0]);
  return alike.filter((each) => isMine(each) || each.id === shown.id);
}

function likeDoubt(answer) {
  const tick = make("input", { type: "checkbox", checked: true, answer: { ...answer } });
  const mark = `${answer.automatic} of ${questionOf(answer).points}`;
  const label = make("label", {}, tick, ` Keep ${mark} for ${answer.question}. ${answer.doubt[1]}`);
  return make("div", { className: "like" }, label, filesOf(answer), ...withAdditions(answer));
}

function showWork() {
  const notebook = data.notebooks[shown.notebook];
  const [question, fellows] = [questionOf(shown), answersTo(shown.question)];
  const place = fellows.findIndex((each) => each.id === shown.id) + 1;
  const whose = showsNames ? notebook.name : `answer ${place} of ${fellows.length}`;
  const alike = shown.doubt && canKeep(shown) ? likeDoubts() : [];
  const views = {
    "": () => withAdditions(shown),
    added: () => withAdditions(shown, true),
    whole: () => cellsOf(notebook.cells),
    like: () => alike.map(likeDoubt),
  };
  const isGroup = view === "like";
  $("place").textContent = isGroup
    ? `${alike.length} in doubt, because ${shown.doubt[0]}`
    : `${question.heading || question.name} – ${whose}`;
  $("notices").replaceChildren(...(isGroup ? [] : noticesOf(shown).filter(Boolean)));
  $("cells").replaceChildren(...views[view]());
  $("work").scrollTop = 0;
  $("added").lastChild.data = ` Added cells (${notebook.added.length})`;
  $("like").lastChild.data = ` Like doubts (${alike.length})`;
  [$("added").disabled, $("like").disabled] = [!notebook.added.length, !alike.length];
  for (const name of ["added", "whole", "like"]) $(name).ariaPressed = view === name;
  for (const id of ["guide", "rubric", "comment"]) $(id).hidden = isGroup;
  $("reuse").parentElement.hidden = isGroup;
  $("names").ariaPressed = showsNames;
  $("students").hidden = !showsNames;
  const named = (each) => new Option(data.notebooks[each.notebook].name, each.id);
  const options = showsNames ? fellows.map(named) : [];
  $("student").replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
  $("student").value = shown.id;
  nameTheButton();
}

function nameTheButton() {
  showProgress();
  if (!shown) return;
  const keeps = shown.automatic !== null && !$("mark").value;
  const one = keeps ? `Keep the automatic ${shown.automatic}` : "Save and go on";
  $("go").textContent = `${view === "like" ? "Keep the ticked marks" : one} (Enter)`;
}

function show(answer, keepsFocus) {
  if (isChanged()) drafts.set(shown.id, draft());
  [shown, view] = [answer && { ...answer }, ""];
  $("decision").hidden = !answer;
  if (!keepsFocus) $("work").focus();
  if (!answer) return showTheEnd();
  const decided = answer.stands ? answer : (answer.offers[0] ?? answer);
  fillForm(questionOf(answer), answer, drafts.get(answer.id) ?? decided);
  if (drafts.has(answer.id)) $("problem").textContent = "This is not saved yet.";
  typed = drafts.delete(answer.id) ? "" : JSON.stringify(draft());
  const comments = new Set(answersTo(answer.question).map((each) => each.comment));
  const earlier = [...comments].filter(Boolean).map((text) => new Option(text.slice(0, 90), text));
  $("reuse").replaceChildren(new Option("Reuse a comment (R)", ""), ...earlier);
  showWork();
  $("question").value = answer.question;
}

function showTheEnd() {
  showProgress();
  const others = data.answers.filter((each) => each.waiting).length;
  const lines = [
    data.marker && "Save a file with the button above, and send it back.",
    others > 0 && `${others} answers were shared with other markers, and still wait.`,
    data.answers.length > 0 && "To look at any answer, choose its question or press ←.",
  ];
  $("place").textContent = "Nothing waits for you.";
  $("notices").replaceChildren();
  $("cells").replaceChildren(...lines.filter(Boolean).map((line) => make("p", {}, line)));
  $("question").selectedIndex = -1;
}

/** The next answer that waits. Markers start a question at different places, to keep apart. */
function goOn() {
  const questions = [shown?.question, ...data.questions.map((each) => each.name)];
  const answers = answersTo(questions.find((name) => answersTo(name).some(isMine)));
  const here = answers.findIndex((each) => each.id === shown?.id);
  const start = here >= 0 ? here + 1 : data.marker ? 0 : Math.floor(Math.random() * answers.length);
  const inTurn = [...answers.slice(start), ...answers.slice(0, start)];
  const next = data.answers.find(wasRefused) ?? inTurn.find(isMine);
  if (next || shown || !$("place").textContent) show(next ?? null);
}

let last = null; // the answer that was decided last

function step(by) {
  if (!shown) return show(data.answers.find((each) => each.id === last) ?? data.answers[0] ?? null);
  const answers = answersTo(shown.question);
  show(answers.at((answers.findIndex((each) => each.id === shown.id) + by) % answers.length));
}

function decide({ id, basis, version }, decision) {
  const at = Math.max(Date.now(), (box.all().get(id)?.at ?? 0) + 1);
  box.put({ id, ...marker, at, basis, version, ...decision });
  last = id;
}

$("decision").onsubmit = (event) => {
  event.preventDefault();
  if (!marker) return $("hello").showModal();
  try {
    if (view !== "like") decide(shown, readForm(shown));
  } catch (error) {
    return ($("problem").textContent = error.message);
  }
  for (const { answer } of view === "like" ? $("cells").querySelectorAll("input:checked") : []) {
    decide(answer, {
      mark: null,
      extra: answer.extra,
      comment: answer.comment,
      ticks: {},
      items: [],
    });
  }
  typed = JSON.stringify(draft());
  hear({}, true);
};
$("decision").oninput = $("decision").onchange = () => nameTheButton();
$("reuse").onchange = () => ($("comment").value = $("reuse").value || $("comment").value);
$("question").onchange = () => {
  const answers = answersTo($("question").value);
  show(answers.find(isMine) ?? answers[0] ?? null, true);
};
$("student").onchange = () =>
  show(
    data.answers.find((a) => a.id === $("student").value),
    true,
  );
[$("back").onclick, $("skip").onclick] = [() => step(-1), () => step(1)];
for (const name of ["added", "whole", "like", "names"]) {
  $(name).onclick = () => {
    if (name === "like" && isChanged()) $("problem").textContent = "Save this one first.";
    else if (name === "names") showsNames = !showsNames;
    else view = view === name ? "" : name;
    if (shown) showWork();
    $("work").focus();
  };
}
$("send").onclick = () => {
  box.sendBack();
  $("work").focus();
};
addEventListener("storage", () => hear({}));
addEventListener(
  "beforeunload",
  (event) => drafts.size + isChanged() > 0 && event.preventDefault(),
);
$("marker").onclick = () => $("hello").showModal();
$("hello").onsubmit = () => {
  localStorage.setItem("minimr marker", $("name").value.trim());
  marker = remembered();
  $("marker").textContent = marker.who;
  if (!location.hash) goOn();
};
$("hello").onclose = () => $("work").focus();

const BUTTONS = {
  arrowleft: "back",
  arrowright: "skip",
  a: "added",
  w: "whole",
  l: "like",
  n: "names",
};
const BOXES = { m: "mark", c: "comment", r: "reuse", q: "question" };

addEventListener("keydown", (event) => {
  const { target, key, repeat } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("hello").open)
    return;
  const isInABox = target.matches("textarea, select, input:not([type=checkbox])");
  const leavesANumber = target.matches("#mark, #extra") && /^[cr]$/i.test(key);
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1]; // on a French keyboard too
  const letter = /^[ -~]+$/.test(key) ? key.toLowerCase() : event.code.slice(-1).toLowerCase();
  if (key === "Escape" || (key === "Enter" && target.matches("header select"))) $("work").focus();
  else if (key === "Enter" && !event.shiftKey && !target.matches("button, a")) {
    if (shown && !repeat) $("decision").requestSubmit();
  } else if ((isInABox && !leavesANumber) || !$("keys").checked) return;
  else if (letter in BUTTONS) $(BUTTONS[letter]).hidden || $(BUTTONS[letter]).click();
  else if (letter in BOXES) $(BOXES[letter]).focus();
  else if (letter === "o") $("notices").querySelector("button")?.click();
  else if (digit && shown && view !== "like") pressNumber(Number(digit));
  else return;
  nameTheButton();
  event.preventDefault();
});

if (data.marker) [$("send").hidden, $("marker").hidden] = [false, true];
else $("home").href = location.pathname.replace(/(\/formgrader\/gradebook)\/.*/, "$1");
$("marker").textContent = marker?.who ?? "Who is marking?";
hear({});
const asked = data.answers.filter((each) => `#${each.notebook}` === location.hash);
if (asked.length) show(asked.find((each) => each.waiting) ?? asked[0]);
if (!marker) $("hello").showModal();
if (!data.marker) box.send();
