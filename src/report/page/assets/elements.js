"use strict";
// Builds the document. A string only ever becomes a text node or an attribute's value.

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const section = (id, title, ...children) =>
  element("section", { id }, element("h2", {}, title), ...children);

// Sentences that do not apply are false.
function note(...sentences) {
  const text = sentences.filter(Boolean).join(" ");
  return text && element("p", { class: "note" }, text);
}

function legend(entries) {
  const key = ([name, colour]) =>
    element("span", {}, element("i", { style: `background: ${colour}` }), name);
  return element("div", { class: "legend" }, entries.filter(Boolean).map(key));
}

function chooser(label, names, choose) {
  const options = names.map((name) => element("option", {}, name));
  const change = (event) => choose(event.target.selectedIndex);
  return element("select", { "aria-label": label, change }, options);
}

const countText = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
const shareText = (share) => `${Number((100 * share).toPrecision(2))}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);

// A list of numbers, or a series {low, step, codes}. Gaps become NaN.
function decode(stored) {
  if (Array.isArray(stored)) return stored.map((value) => value ?? NaN);
  return stored.codes.map((code) => (code === null ? NaN : stored.low + stored.step * code));
}

// Cuts a flat list into `count` equal lists.
function split(values, count) {
  const length = values.length / count;
  return Array.from({ length: count }, (_, i) => values.slice(i * length, (i + 1) * length));
}
