// Elements are built from nodes and never from markup, so users' text cannot become any.

const byId = (id) => document.getElementById(id);
const SETTINGS = JSON.parse(byId("settings").textContent);

function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}

const words = (value) => String(value).replaceAll("_", " ");
const named = (text) => h("bdi", {}, text);
const verbatim = (...content) => h("div", { class: "verbatim", dir: "auto" }, content);
const chip = (text, kind = "") => h("span", { class: `chip ${kind}` }, text);
const muted = (...content) => h("p", { class: "muted" }, content);
const folded = (summary, ...content) => h("details", {}, h("summary", {}, summary), content);
const counted = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
