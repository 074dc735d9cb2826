// The form in which a marker decides: the rubric, the mark and the comment.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** HTML in which the kit has turned all that a student wrote into text. */
export function parsed(html) {
  return make("div", {}, ...new DOMParser().parseFromString(html, "text/html").body.childNodes);
}

/** The number in a box, or null if it is empty. A decimal comma is a decimal point. */
function numberIn(id, most) {
  const text = $(id).value.normalize("NFKC").trim();
  if (!text) return null;
  if (!/^(\d+([.,]\d{1,2}|\.\d+)?|[.,]\d+)$/.test(text)) {
    throw new Error(`“${text}” is not a number such as 3 or 2.5.`);
  }
  const number = Number(text.replace(",", "."));
  if (number > most) throw new Error(`${number} is more than ${most}.`);
  return number;
}

const boxes = () => [...$("rubric").querySelectorAll("input")];
const total = (points) => Math.max(0, +points.reduce((sum, each) => sum + each, 0).toFixed(6));

/** Show a decision, or a draft of one. */
export function fillForm(question, answer, { mark, extra, comment, ticks }) {
  const rows = question.rubric.map(([text, points, html], place) => {
    const box = make("input", {
      type: "checkbox",
      checked: Object.hasOwn(ticks, text),
      value: text,
    });
    box.dataset.points = points;
    box.onchange = () => {
      const ticked = boxes().filter((each) => each.checked);
      $("mark").value = total(ticked.map((each) => Number(each.dataset.points)));
    };
    const key = make("kbd", {}, String(place + 1));
    return make(
      "label",
      {},
      box,
      place < 9 && key,
      make("b", {}, points > 0 ? `+${points}` : `${points}`),
      parsed(html),
    );
  });
  $("rubric").replaceChildren(...rows);
  $("model").replaceChildren(parsed(question.model));
  $("points").textContent = question.points;
  $("mark").placeholder = answer.automatic ?? "";
  [$("mark").value, $("extra").value, $("comment").value] = [mark ?? "", extra ?? "", comment];
  $("problem").textContent = "";
  const today = new Map(question.rubric);
  const [then, now] = [Object.values(ticks), Object.keys(ticks).map((text) => today.get(text))];
  if (now.includes(undefined)) $("mark").value = "";
  else if (now.length && Number(mark) === total(then)) $("mark").value = total(now);
}

/** A number key ticks an item, and 0 gives nothing. With no rubric, it begins a mark. */
export function pressNumber(number) {
  if (!boxes().length) {
    $("mark").value = number;
    $("mark").focus();
  } else if (number === 0) {
    for (const box of boxes()) box.checked = false;
    $("mark").value = 0;
  } else {
    boxes()[number - 1]?.click();
  }
}

/** What is in the form, as it was typed. */
export function draft() {
  const ticked = boxes().filter((box) => box.checked);
  const ticks = Object.fromEntries(ticked.map((box) => [box.value, Number(box.dataset.points)]));
  return { mark: $("mark").value, extra: $("extra").value, comment: $("comment").value, ticks };
}

/** The decision in the form. If it is not one yet, this throws an error that says why. */
export function readForm({ automatic, basis: [, points] }) {
  const { ticks, comment } = draft();
  const [mark, extra] = [numberIn("mark", points), numberIn("extra", 10_000)];
  const hasTicks = Object.keys(ticks).length > 0;
  if (mark === null && automatic === null) {
    throw new Error(boxes().length ? "Tick an item, or press 0 for none." : "Type a mark.");
  }
  const isKept = mark === null || (mark === automatic && !hasTicks);
  if (!isKept && automatic !== null && !hasTicks && !comment.trim()) {
    $("comment").focus();
    throw new Error("Give a reason for changing the automatic mark.");
  }
  const given = isKept ? { mark: null, ticks: {} } : { mark, ticks };
  return { ...given, extra, comment: comment.trim(), items: boxes().map((box) => box.value) };
}
