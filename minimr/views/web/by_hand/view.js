// Tracing by hand: the question, the steps that are done, and the blanks of the next one.

import { fill, html, set } from "../common/dom.js";
import { button, keepKeys } from "../common/shell.js";
import { marked } from "./marking.js";

const stepName = ({ round, title }) => [round, title].filter(Boolean).join(" · ");

function givenTable({ title, heads, rows }) {
  const row = (cell) => (cells) =>
    html(
      "tr",
      {},
      cells.map((words) => html(cell, {}, words)),
    );
  return html("table", {}, html("caption", {}, title), row("th")(heads), rows.map(row("td")));
}

function blank({ title, form }) {
  const field = html("textarea", { rows: 7, spellcheck: false, autocapitalize: "none" });
  const about = html(
    "span",
    { class: "mr-quiet" },
    "One on each line, as ",
    html("code", {}, form),
  );
  return {
    field,
    element: html("label", { class: "mr-blank" }, html("b", {}, title), about, field),
  };
}

function answer({ title, entries }) {
  const lines = entries.map(([text]) => text).join("\n");
  return html("div", { class: "mr-blank" }, html("b", {}, title), html("pre", {}, lines || "none"));
}

/** What is wrong with a box, or "". The line at fault is selected. */
function complaint({ title, entries }, field) {
  const { wrong, missing } = marked(
    field.value,
    entries.map(([, shape]) => shape),
  );
  if (wrong === null && !missing) return "";
  field.focus();
  if (wrong === null)
    return `${title}: ${field.value.trim() ? "all this is right, but " : ""}something is missing.`;
  const lines = field.value.split("\n");
  const start = lines.slice(0, wrong).reduce((sum, line) => sum + line.length + 1, 0);
  field.setSelectionRange(start, start + lines[wrong].length);
  return `${title}: line ${wrong + 1}, “${lines[wrong].trim()}”, is wrong or is one too many.`;
}

/** `drawRun` draws the ordinary view, in which a step that is done can be played. */
export function practising(drawRun) {
  return (parent, { title, rules, code, variants }) => {
    let number = 0;
    const [question, done, current, played] = [0, 1, 2, 3].map(() => html("div"));
    const verdict = html("div", { class: "mr-verdict", role: "status" });
    const which = html("span", { class: "mr-quiet" });
    const another = button("Another variant", () => {
      number += 1;
      start();
    });
    const root = html(
      "div",
      { class: "mr tex2jax_ignore mathjax_ignore", "data-view": "practice" },
      [
        html("div", { class: "mr-bar" }, html("b", { class: "mr-caption" }, title), which, another),
        html("p", {}, rules, " Write the entries in any order, and “none” if there is none."),
        [question, done, played, current, verdict],
      ],
    );

    function start() {
      const { given, picture } = variants[number % variants.length];
      const shown = [html("pre", {}, code), given.map(givenTable), picture && html("img", picture)];
      fill(set(question, { class: "mr-question" }), shown);
      fill(which, `Variant ${(number % variants.length) + 1} of ${variants.length}`);
      [done, played, verdict].forEach((part) => fill(part));
      if (number >= variants.length)
        fill(verdict, "You have seen all of these. For new ones, run practice with no seed.");
      ask(0);
    }

    function ask(n) {
      const step = variants[number % variants.length].steps[n];
      set(root, { "data-step": n });
      if (!step) return fill(current);
      const blanks = step.boxes.map(blank);
      const check = () => {
        for (const [b, box] of step.boxes.entries()) {
          const wrong = complaint(box, blanks[b].field);
          if (wrong) return fill(verdict, html("b", { class: "mr-alarm" }, "✗ Not yet. "), wrong);
        }
        finish(n, "✓ Right.");
      };
      fill(current, [
        html("div", { class: "mr-step" }, stepName(step)),
        html(
          "div",
          { class: "mr-blanks" },
          blanks.map(({ element }) => element),
        ),
        html("div", { class: "mr-bar" }, [
          button("Check", check, { class: "mr-play" }),
          button("Show the answer", () => finish(n, "This is the answer.")),
        ]),
      ]);
    }

    function finish(n, words) {
      const { steps, run } = variants[number % variants.length];
      const step = steps[n];
      const play = button("Play it", () => {
        const player = drawRun(fill(played), run);
        player.go(step.position - 1);
        player.go(step.position);
        played.scrollIntoView({ block: "nearest" });
      });
      const heading = html("span", { class: "mr-step" }, `${stepName(step)}: ${words}`);
      done.append(
        html("div", { class: "mr-bar" }, heading, play),
        html("div", { class: "mr-blanks" }, step.boxes.map(answer)),
      );
      fill(
        verdict,
        `${stepName(step)}: ${words}`,
        n + 1 === steps.length && " That was the last step.",
      );
      ask(n + 1);
      (current.querySelector("textarea") ?? play).focus();
    }

    keepKeys(root);
    parent.append(root);
    start();
  };
}
