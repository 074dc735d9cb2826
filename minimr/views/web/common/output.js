// Starting a view in a cell's output.

import { html } from "./dom.js";
import { CLICKER } from "./shell.js";
import { unpacked } from "./unpack.js";

/**
 * After Shift-Enter, JupyterLab holds the next cell still, and a tall view grows off the top.
 * A reader who has scrolled somewhere else is left there.
 */
function keepControlsInSight(view) {
  const cell = view.closest(".jp-Cell");
  if (!cell?.nextElementSibling?.matches(".jp-mod-active")) return;
  const { top, bottom } = cell.getBoundingClientRect();
  const isInSight = bottom > 0 && top < innerHeight;
  if (isInSight) view.querySelector(".mr > *").scrollIntoView({ block: "nearest" });
}

/** A clicker steps the view that has the focus, or a demo that is in the middle of the window. */
function obeyClicker(view, player, isDemo) {
  function onKey(event) {
    const step = CLICKER[event.key];
    if (!step || (step > 0 ? player.atEnd : player.position === 0)) return; // the page scrolls on
    const { top, bottom } = view.getBoundingClientRect();
    const isCentral = top < innerHeight / 2 && innerHeight / 2 < bottom;
    const hasFocus = view.contains(event.target) && bottom > 0 && top < innerHeight;
    const isTyping = event.target.closest("textarea, [contenteditable=true]");
    if (isTyping || !(hasFocus || (isDemo && isCentral))) return;
    event.preventDefault();
    event.stopPropagation();
    player.go(player.position + step);
  }
  addEventListener("keydown", onKey, { capture: true });
}

export async function startOutput(script, draw, packed) {
  const still = script.parentElement.querySelector(".mr-still");
  const data = await unpacked(packed);
  const parent = html("div");
  still.replaceWith(parent);
  script.remove();
  const player = draw(parent, data);
  if (player) obeyClicker(parent, player, data.fromStart);
  setTimeout(() => keepControlsInSight(parent), 200);
}
