// The list of pairs. All that it shows is in the address, so any view of it can be linked to.

const PAGE = 50;
const explorer = byId("explorer");
const controls = [...explorer.querySelectorAll("[name]")];
const view = { filters: null, items: [], listed: 0, turn: 0, anchor: "" };

const askedFor = () => new URLSearchParams(location.hash.slice("#pairs?".length));
const isOpen = () => /^#pairs(\?|$)/.test(location.hash);

function go(changes) {
  const asked = askedFor();
  for (const [name, value] of Object.entries(changes)) {
    if (value) asked.set(name, value);
    else asked.delete(name);
  }
  history.replaceState(null, "", `#pairs?${asked}`);
  return route();
}

// `of` is the n of the figure that was clicked, which no longer holds once a filter changes.
const refilter = (name, value) => go({ [name]: value, of: null, pair: null });

function fillChoices(items) {
  for (const select of controls.filter((control) => control.dataset.fill && control.length === 1)) {
    const values = [...new Set(items.map((item) => item[select.name]))].filter(Boolean).sort();
    for (const value of values) select.add(new Option(value, value));
  }
}

function showFilters(asked) {
  for (const control of controls) {
    const value = asked.get(control.name) ?? "";
    if (control.value !== value) control.value = value;
  }
  const shown = (name) => controls.some((control) => control.name === name && control.value);
  const others = [...asked].filter(([name]) => Object.hasOwn(TESTS, name) && !shown(name));
  byId("other-filters").replaceChildren(
    ...others.map(([name, value]) => {
      const button = h("button", { type: "button", class: "chip", title: "Remove this filter" }, `${words(name)}: `, named(value), " ✕");
      button.onclick = () => refilter(name, null).then(() => controls[0].focus());
      return button;
    }),
  );
}

function statusOf({ items, tally }, asked) {
  const part = SETTINGS.whole ? "" : " This file holds only part of the run: flipwatch export writes all of it.";
  if (!tally) return `${counted(items.length, "match", "matches")}.${part}`;
  const rate = asked.get("rate");
  const [held, whole] = [tally.E + tally.I, Number(asked.get("of"))];
  const units = PAIR_RATES.includes(rate) ? ["pair"] : ["reply", "replies"];
  const size = whole > held ? `${held.toLocaleString("en")} of its ${counted(whole, ...units)}` : counted(held, ...units);
  const left = tally.L ? `; ${tally.L.toLocaleString("en")} left out, listed last` : "";
  return `${rateLabel(rate)}: ${size}, of which ${tally.E.toLocaleString("en")} raise it, listed first${left}.${whole === held ? "" : part}`;
}

const decisions = (item) => [...new Set(item.samples.map((sample) => sample.decision ?? "none"))].join("/");

function listMore() {
  const { items } = view;
  const page = items.slice(view.listed, (view.listed += PAGE));
  const rows = page.map((item) => {
    const excerpt = h("span", { class: "excerpt", dir: "auto" });
    bodyOf(item).then((body) => excerpt.append(body?.text?.slice(0, 200) ?? ""));
    const path = [item.reference, item].filter((side) => side?.samples.length).map(decisions).join(" → ");
    const button = h(
      "button",
      { type: "button", "data-pair": pairKey(item) },
      h("b", {}, named(item.prompt_id), " · ", named(item.transform)),
      h("span", { class: "chips" }, findingChips(item), h("span", { class: "muted" }, path, SETTINGS.models > 1 && item.model && [" · ", named(item.model)])),
      excerpt,
    );
    button.onclick = () => choose(button);
    return h("li", {}, button);
  });
  byId("list").append(...rows);
  byId("more").hidden = view.listed >= items.length;
  return rows;
}

async function choose(button) {
  await go({ pair: button.dataset.pair });
  // On a narrow screen the pair takes the list's place.
  (button.offsetParent ? button : byId("pair").querySelector("h3"))?.focus();
}

const listButtons = () => [...byId("list").querySelectorAll("button")];

async function showPair(key, stale) {
  const item = key ? (await loadItems()).find((each) => pairKey(each) === key) : view.items[0];
  const lacking = key ? "This file does not hold that pair." : "Nothing matches these filters.";
  const content = h("div", {}, item ? await pairView(item) : muted(lacking));
  if (stale()) return;
  byId("pair").replaceChildren(content);
  byId("pair").scrollTop = 0;
  explorer.classList.toggle("reading", Boolean(key));
  for (const button of listButtons()) {
    button.setAttribute("aria-current", Boolean(item) && button.dataset.pair === pairKey(item));
  }
}

async function route() {
  const turn = ++view.turn;
  const stale = () => turn !== view.turn;
  if (!isOpen()) {
    view.anchor = location.hash;
    return explorer.close();
  }
  if (!explorer.open) explorer.showModal();
  explorer.setAttribute("aria-busy", true);
  const asked = askedFor();
  const key = asked.get("pair");
  asked.delete("pair");
  if (String(asked) !== view.filters) {
    fillChoices(await loadItems());
    const found = await matching(asked);
    if (stale()) return;
    Object.assign(view, { filters: String(asked), items: found.items, listed: 0 });
    showFilters(asked);
    byId("status").textContent = statusOf(found, asked);
    byId("list").replaceChildren();
    byId("list").parentElement.scrollTop = 0;
    listMore();
  }
  await showPair(key, stale);
  if (!stale()) explorer.setAttribute("aria-busy", false);
}

function step(by) {
  const at = listButtons().findIndex((button) => button.getAttribute("aria-current") === "true");
  if (at + by >= view.listed) listMore();
  const next = listButtons()[at + by];
  if (next) choose(next);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const arrows = byId("list").contains(event.target) ? { ArrowDown: 1, ArrowUp: -1 } : {};
  const by = explorer.open && { j: 1, k: -1, ...arrows }[event.key];
  if (by) step(by);
  else if (event.key !== "/") return;
  else if (explorer.open) controls[0].focus();
  else {
    location.hash = "#pairs";
    route().then(() => controls[0].focus());
  }
  event.preventDefault();
}

function startExplorer() {
  for (const control of controls) control.oninput = () => refilter(control.name, control.value);
  byId("more").onclick = () => listMore()[0]?.firstChild.focus();
  byId("close").onclick = () => explorer.close();
  byId("back").onclick = () =>
    go({ pair: null }).then(() => listButtons()[0]?.focus());
  explorer.onclose = () => {
    if (isOpen() && !explorer.open) history.replaceState(null, "", view.anchor || "#");
  };
  addEventListener("keydown", onKey);
  addEventListener("hashchange", route);
  route();
}
