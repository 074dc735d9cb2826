// Starting a view in a cell's output.

import { html } from "./dom.js";
import { unpacked } from "./unpack.js";

/** After Shift-Enter, JupyterLab holds the next cell still, and a tall view grows off the top. */
function keepControlsInSight(view) {
  const wasJustRun = view.closest(".jp-Cell")?.nextElementSibling?.matches(".jp-mod-active");
  if (wasJustRun) view.querySelector(".mr > *").scrollIntoView({ block: "nearest" });
}

export async function startOutput(script, draw, packed) {
  const still = script.parentElement.querySelector(".mr-still");
  const data = await unpacked(packed);
  const parent = html("div");
  still.replaceWith(parent);
  script.remove();
  draw(parent, data);
  setTimeout(() => keepControlsInSight(parent), 200);
}
