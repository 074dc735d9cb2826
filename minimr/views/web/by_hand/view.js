// Tracing by hand: the question, the steps that are done, and the blanks of the next one.

import { fill, html, set } from "../common/dom.js";
import { button, keepKeys } from "../common/shell.js";
import { workIn } from "../common/work.js";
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

function blank({ title, form }, typed = "") {
  const field = html("textarea", { rows: 7, spellcheck: false, autocapitalize: "none" }, typed);
  const about = html(
    "span",
    { class: "mr-quiet" },
    "One on each line, as ",
    html("code", {}, form),
  );
  return html("label", { class: "mr-blank" }, html("b", {}, title), about, field);
}

function answer({ title, entries }) {
  const lines = entries.map(([text]) => text).join("\n");
  return html("div", { class: "mr-blank" }, html("b", {}, title), html("pre", {}, lines || "none"));
}

/** What keeps a box from being right, if anything. The line at fault is selected. */
function complaint(box, field, { given, steps }) {
  const boxes = steps.flatMap((step) => step.boxes);
  const shapesOf = ({ entries }) => entries.map(([, shape]) => shape);
  const alike = boxes.filter(({ form }) => form === box.form).flatMap(shapesOf);
  const texts = boxes.flatMap(({ entries }) => entries.map(([text]) => text));
  const names = [texts, given.map(({ rows }) => rows)].flat(Infinity).join(" ");
  const { line, doubt, missing } = marked(field.value, shapesOf(box), alike, names);
  if (line === null && !missing) return null;
  field.focus();
  const notYet = html("b", { class: "mr-alarm" }, "✗ Not yet. ");
  if (line === null) {
    const soFar = missing < box.entries.length ? "all this is right, but " : "";
    return [notYet, `${box.title}: ${soFar}something is missing.`];
  }
  const lines = field.value.split("\n");
  const start = lines.slice(0, line).reduce((sum, each) => sum + each.length + 1, 0);
  field.setSelectionRange(start, start + lines[line].length);
  const where = `${box.title}: line ${line + 1}, “${lines[line].trim()}”`;
  if (!doubt) return [notYet, `${where}, is wrong or is one too many.`];
  const advice = [`${where}. ${doubt} Write it as `, html("code", {}, box.form), "."];
  return [html("b", {}, "I cannot read this. "), advice];
}

/** `drawRun` draws the ordinary view, in which a step that is done can be played. */
export function practising(drawRun) {
  return (parent, { title, rules, workName, variants }) => {
    const work = workIn(parent, workName);
    // The variant in hand, how each of its steps so far ended, and what is typed for the next.
    const anew = (number) => ({
      number,
      variant: variants[number % variants.length],
      ends: [],
      typed: [],
    });
    let now = work.read() ?? anew(0);
    const [question, done, current, played] = [0, 1, 2, 3].map(() => html("div"));
    const verdict = html("div", { class: "mr-verdict", role: "status" });
    const which = html("span", { class: "mr-quiet" });
    const another = button("Another variant", () => {
      keep(anew(now.number + 1));
      start();
    });
    const root = html(
      "div",
      { class: "mr tex2jax_ignore mathjax_ignore", "data-view": "practice" },
      [
        html("div", { class: "mr-bar" }, html("b", { class: "mr-caption" }, title), which, another),
        html("p", {}, rules, " Write the entries in any order, or the word none if there is none."),
        [question, done, played, current, verdict],
      ],
    );

    function keep(changes) {
      now = { ...now, ...changes };
      if (!work.write(now)) fill(which, "This page cannot keep your work.");
    }

    function start() {
      const { code, given, picture } = now.variant;
      const shown = [html("pre", {}, code), given.map(givenTable), picture && html("img", picture)];
      fill(set(question, { class: "mr-question" }), shown);
      fill(which, `Variant ${(now.number % variants.length) + 1} of ${variants.length}`);
      [done, played, verdict].forEach((part) => fill(part));
      if (now.number >= variants.length)
        fill(verdict, "You have seen all of these. For new ones, run practice with no seed.");
      now.ends.forEach(showDone);
      ask();
    }

    function ask() {
      const step = now.variant.steps[now.ends.length];
      set(root, { "data-step": now.ends.length });
      if (!step) return fill(current);
      const blanks = step.boxes.map((box, b) => blank(box, now.typed[b]));
      const fields = blanks.map((each) => each.querySelector("textarea"));
      const check = () => {
        for (const [b, box] of step.boxes.entries()) {
          const said = complaint(box, fields[b], now.variant);
          if (said) return fill(verdict, said);
        }
        finish("✓ Right.");
      };
      for (const field of fields) {
        field.oninput = () => keep({ typed: fields.map((each) => each.value) });
        field.onkeydown = (event) => {
          if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey)) return;
          event.preventDefault();
          event.stopPropagation(); // here, since a right answer takes the box off the page
          check();
        };
      }
      fill(current, [
        html("div", { class: "mr-step" }, stepName(step)),
        html("div", { class: "mr-blanks" }, blanks),
        html("div", { class: "mr-bar" }, [
          button("Check", check, { class: "mr-play" }),
          button("Show the answer", () => finish("This is the answer.")),
        ]),
      ]);
    }

    function showDone(words, n) {
      const step = now.variant.steps[n];
      const play = button("Play it", () => {
        const player = drawRun(fill(played), now.variant.run);
        player.go(step.position - 1);
        player.go(step.position);
        played.scrollIntoView({ block: "nearest" });
      });
      const heading = html("span", { class: "mr-step" }, `${stepName(step)}: ${words}`);
      done.append(
        html("div", { class: "mr-bar" }, heading, play),
        html("div", { class: "mr-blanks" }, step.boxes.map(answer)),
      );
      return play;
    }

    function finish(words) {
      const [n, { steps }] = [now.ends.length, now.variant];
      const play = showDone(words, n);
      keep({ ends: [...now.ends, words], typed: [] });
      const isLast = n + 1 === steps.length;
      fill(verdict, `${stepName(steps[n])}: ${words}`, isLast && " That was the last step.");
      ask();
      (current.querySelector("textarea") ?? play).focus();
    }

    keepKeys(root);
    parent.append(root);
    start();
  };
}
