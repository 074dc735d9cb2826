// Whether what a student typed is the right answer.
//
// Text is read as words and numbers, with quotes, commas, colons and arrows between them. Brackets
// may be left out, but any that are there have to go round something that belongs together.

const TOKEN = /(->|[\s,;:=→>'"“”‘’`])|([([{])|([)\]}])|((?:(?!->)[^\s,;:=→>'"“”‘’`()[\]{}])+)/g;
const INFINITY = /^(-?)(∞|(math\.)?inf(inity)?)$/i;

/** The words, each with the `gap` before it, and the [start, end] of the words in each bracket. */
function tokens(text) {
  const plain = text
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .normalize("NFKC")
    .replaceAll("⁄", "/")
    .replaceAll("−", "-");
  const [words, brackets, open] = [[], [], []];
  let gap = "";
  for (const [all, , opening, closing, word] of plain
    .replace(/(\d) *\/ *(\d)/g, "$1/$2")
    .matchAll(TOKEN)) {
    if (opening) open.push(words.length);
    if (closing && open.length) brackets.push([open.pop(), words.length]);
    if (word) words.push({ word: word.replace(INFINITY, "$1inf"), gap });
    gap = word ? "" : gap + all;
  }
  return { words, brackets };
}

function numberIn(word) {
  const [, top, bottom] = word.match(/^([+-]?(?:\d+\.?\d*|\.\d+))(?:\/(\d+))?$/) ?? [];
  return Number(top) / Number(bottom ?? 1);
}

/** Each way to read a number at word i, as [value, the next word]: 1/4, .25, 0,25 or 1 1/4. */
function* numbersAt(words, i) {
  if (i >= words.length) return;
  const [{ word }, next] = words.slice(i, i + 2);
  yield [numberIn(word), i + 1];
  if (!next || !/^[+-]?\d+$/.test(word)) return;
  if (next.gap === "," && /^\d+$/.test(next.word)) yield [Number(`${word}.${next.word}`), i + 2];
  const part = /^ +$/.test(next.gap) && /^\d+\/\d+$/.test(next.word) && numberIn(next.word);
  if (part && part < 1) yield [Number(word) + (word[0] === "-" ? -part : part), i + 2];
}

/** Each way in which the shape fits at word i, as [the next word, the spans that belong together]. */
function* matches(shape, words, i) {
  if (typeof shape === "number") {
    for (const [value, end] of numbersAt(words, i))
      if (Math.abs(value - shape) < 1e-9) yield [end, []];
  } else if (typeof shape === "string") {
    const wanted = tokens(shape).words;
    if (wanted.every(({ word }, n) => word === words[i + n]?.word)) yield [i + wanted.length, []];
  } else {
    for (const [end, spans] of allOf(shape.items, shape.inOrder, words, i))
      yield [end, [...spans, [i, end]]];
  }
}

/** The positions of the items that differ, so that equal ones are not tried again and again. */
function different(items) {
  const texts = items.map((item) => JSON.stringify(item));
  return [...texts.keys()].filter((n) => texts.indexOf(texts[n]) === n);
}

function* allOf(items, inOrder, words, i) {
  if (!items.length) return yield [i, []];
  for (const n of inOrder ? [0] : different(items))
    for (const [middle, first] of matches(items[n], words, i))
      for (const [end, rest] of allOf(items.toSpliced(n, 1), inOrder, words, middle))
        yield [end, [...first, ...rest]];
}

/** The entries that are left once a line has had one or more of them, or null if it is wrong. */
function afterLine(entries, { words, brackets }, i = 0, spans = []) {
  if (i === words.length) {
    const together = new Set([...spans, [0, i]].map(String));
    return brackets.every((span) => together.has(String(span))) ? entries : null;
  }
  for (const n of different(entries))
    for (const [end, own] of matches(entries[n], words, i)) {
      const left = afterLine(entries.toSpliced(n, 1), { words, brackets }, end, [...spans, ...own]);
      if (left) return left;
    }
  return null;
}

/** The number of the first line that is `wrong`, from 0, and how many entries are `missing`. */
export function marked(text, shapes) {
  if (!shapes.length && /^\s*(none|nothing|-|–)\.?\s*$/i.test(text))
    return { wrong: null, missing: 0 };
  let left = shapes;
  for (const [number, line] of text.split("\n").entries()) {
    left = afterLine(left, tokens(line));
    if (!left) return { wrong: number };
  }
  return { wrong: null, missing: left.length };
}
