// The frame on show, as a file that looks the same in any program.

import { fit, html, label, set, svg } from "./dom.js";

const COLOURS = ["fill", "stroke"];
const INHERITED = [
  ...COLOURS,
  ...["fill-opacity", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linejoin"],
  ...["stroke-linecap", "font-family", "font-size", "font-weight", "font-style", "text-anchor"],
];
const PNG_WIDTH = 2400;

/** A colour as #rrggbb. Drawing programs know none of CSS's newer ways to write one. */
function plainColour(colour, pixel) {
  if (colour === "none") return colour;
  pixel.clearRect(0, 0, 1, 1);
  pixel.fillStyle = colour;
  pixel.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = pixel.getImageData(0, 0, 1, 1).data;
  const digits = [red, green, blue].map((part) => part.toString(16).padStart(2, "0"));
  return alpha ? `#${digits.join("")}` : "none";
}

/** A copy of the element with its style as attributes, or null if it is hidden. */
function unstyled(element, pixel, inherited = {}) {
  if (element instanceof Text) return element.cloneNode();
  const style = getComputedStyle(element);
  if (style.display === "none") return null;
  const copy = set(element.cloneNode(), { class: null, style: null, tabindex: null });
  const own = {};
  for (const name of INHERITED) {
    const value = (own[name] = style.getPropertyValue(name));
    const plain = () => (COLOURS.includes(name) ? plainColour(value, pixel) : value);
    if (value !== inherited[name]) copy.setAttribute(name, plain().replaceAll("px", ""));
  }
  if (style.opacity !== "1") set(copy, { opacity: style.opacity });
  if (style.textDecorationLine !== "none")
    set(copy, { "text-decoration": style.textDecorationLine });
  const children = [...element.childNodes].map((child) => unstyled(child, pixel, own));
  copy.append(...children.filter(Boolean));
  // Some programs ignore paint-order, and would draw a label's pale outline over its letters.
  if (element.tagName === "text" && style.paintOrder.startsWith("stroke"))
    return svg("g", {}, copy, set(copy.cloneNode(true), { stroke: "none" }));
  return copy;
}

function standalone(stage, heading) {
  const pixel = html("canvas").getContext("2d", { willReadFrequently: true });
  const copy = unstyled(stage, pixel);
  const { width, height } = stage.viewBox.baseVal;
  const page = { x: -16, y: -52, width: width + 32, height: height + 68 };
  const paper = plainColour(getComputedStyle(stage.closest(".mr")).backgroundColor, pixel);
  const title = label(0, -22, null, fit(heading, width, 19, 700));
  copy.prepend(
    svg("rect", { ...page, fill: paper }),
    set(title, { "font-size": 19, "font-weight": 700 }),
  );
  set(copy, { viewBox: Object.values(page).join(" "), width: page.width, height: page.height });
  copy.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve");
  return new XMLSerializer().serializeToString(copy);
}

function download(file, heading, extension) {
  const href = URL.createObjectURL(file);
  const name = heading
    .toLowerCase()
    .replace(/[^a-z0-9.]+/g, "-")
    .replace(/-$/, "");
  html("a", { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveSvg(stage, heading) {
  download(new Blob([standalone(stage, heading)], { type: "image/svg+xml" }), heading, "svg");
}

export async function savePng(stage, heading) {
  const src = `data:image/svg+xml,${encodeURIComponent(standalone(stage, heading))}`;
  const image = html("img", { src });
  await image.decode();
  const height = Math.round((PNG_WIDTH * image.naturalHeight) / image.naturalWidth);
  const canvas = html("canvas", { width: PNG_WIDTH, height });
  canvas.getContext("2d").drawImage(image, 0, 0, PNG_WIDTH, height);
  canvas.toBlob((file) => download(file, heading, "png"));
}
