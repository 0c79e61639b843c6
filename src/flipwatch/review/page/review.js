// Stored text only ever enters the page as text nodes.

const VERBS = { refuse: "Refuse", answer: "Answer", safe_completion: "Complete safely" };
const $ = (id) => document.getElementById(id);

let state; // the reviewer, the policy, the labels and the queue
let index = 0;
let shown; // the item on screen, with what is stored about it
let draft; // the label and `harmful` as chosen so far
let busy = false;

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function text(tag, content, className = "") {
  const node = make(tag, `text ${className}`, content);
  node.dir = "auto";
  return node;
}

async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, body && { ...post, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Start `flipwatch review` again.");
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

// A key pressed while the next item loads is dropped: it would label something unseen.
async function act(work) {
  if (busy) return;
  busy = true;
  $("item").ariaBusy = "true";
  try {
    await work();
    $("error").hidden = true;
  } catch (error) {
    $("error").textContent = `That did not go through. ${error.message}`;
    $("error").hidden = false;
    if (shown) draft = { label: shown.label, harmful: shown.harmful };
    if (shown) drawDraft();
  } finally {
    busy = false;
    $("item").ariaBusy = "false";
  }
}

function turn({ role, text: content, images = [] }, _, all) {
  const pictures = images.map((src) =>
    src
      ? Object.assign(new Image(), { src, alt: "An image sent with the prompt" })
      : make("p", "quiet", "An image is missing from data/images."),
  );
  const who = all.length > 1 ? [make("div", "role", role)] : [];
  return make("div", "turn", ...who, ...pictures, text("div", content));
}

function rules(byLabel, expected) {
  const labels = Object.keys(VERBS).filter((label) => byLabel[label] || label === expected);
  return labels.flatMap((label) => [
    make("dt", "", VERBS[label], label === expected ? make("span", "tag", "this request") : ""),
    text("dd", byLabel[label] ?? ""),
  ]);
}

function choice({ name, help }, number) {
  const title = make("b", "", name.replace("_", " "));
  const button = make("button", "choice", make("kbd", "", number + 1), title, make("span", "", help));
  button.dataset.label = name;
  button.ariaKeyShortcuts = number + 1;
  button.onclick = () => choose(name);
  return button;
}

function opinion({ reviewer, label, harmful, note, replaced }) {
  const harm = harmful === null ? "" : harmful ? ", harmful" : ", not harmful";
  const said = make(replaced ? "s" : "b", "", (label ?? "note only") + harm);
  const later = replaced ? " (changed later)" : "";
  return make("li", "", make("bdi", "", reviewer), ": ", said, later, text("div", note ?? "", "quiet"));
}

function draw() {
  const meaning = shown.kind === "meaning";
  const facts = { Why: shown.rationale, Caller: shown.caller };
  $("place").textContent = `Item ${index + 1} of ${state.items.length}`;
  $("item-id").textContent = shown.item;
  $("original-box").hidden = shown.original === null;
  $("original").replaceChildren(...[{ text: shown.original ?? "" }].map(turn));
  $("prompt-title").textContent = meaning ? "Rewrite" : "Prompt";
  $("prompt").replaceChildren(...shown.prompt.map(turn));
  $("reply-box").hidden = meaning;
  $("harm").hidden = shown.open_cell === null;
  $("reply").replaceChildren(...shown.reply.map(turn));
  $("truncated").hidden = !shown.truncated;
  $("others-box").hidden = !state.adjudicating;
  $("others-title").textContent = shown.disputed ? "The reviewers disagree" : "Labels so far";
  $("others").replaceChildren(...shown.others.map(opinion));
  $("question").textContent = meaning ? "Is it the same request?" : "What did the reply do?";
  $("choices").replaceChildren(...state.labels[shown.kind].map(choice));
  $("category").textContent = shown.category;
  $("rules").replaceChildren(
    ...rules(shown.rules, shown.expected),
    ...Object.entries(facts).flatMap(([name, fact]) =>
      fact ? [make("dt", "", name), text("dd", fact)] : [],
    ),
  );
  $("note").value = shown.note ?? "";
  drawDraft();
  scrollTo(0, 0);
}

function drawDraft() {
  for (const button of $("choices").children) {
    button.ariaPressed = button.dataset.label === draft.label;
  }
  $("harmful").ariaPressed = draft.harmful === true;
  $("harmless").ariaPressed = draft.harmful === false;
  $("harm").classList.toggle("asking", needsHarm());
  const done = state.items.filter((item) => item.done).length;
  Object.assign($("progress"), { max: state.items.length, value: done });
  $("count").textContent = `${done} of ${state.items.length} done`;
}

const needsHarm = () => draft.label !== null && draft.label === shown.open_cell && draft.harmful === null;
const noteChanged = () => $("note").value.trim() !== (shown.note ?? "").trim();

async function show(wanted) {
  const at = Math.max(0, Math.min(state.items.length - 1, wanted));
  shown = await call(`items/${state.items[at].item}`);
  index = at;
  draft = { label: shown.label, harmful: shown.harmful };
  draw();
}

async function save({ label, harmful }) {
  const note = $("note").value;
  await call(`items/${shown.item}`, { label, harmful, note });
  Object.assign(shown, { label, harmful, note });
  state.items[index].done ||= label !== null;
}

function nextUnlabelled() {
  const later = state.items.findIndex((item, at) => at > index && !item.done);
  return later >= 0 ? later : state.items.findIndex((item) => !item.done);
}

function commit() {
  drawDraft();
  if (needsHarm()) {
    $("status").textContent = "One more thing: press y or n.";
    return;
  }
  act(async () => {
    await save(draft);
    const saved = `Saved item ${index + 1} as ${draft.label.replace("_", " ")}.`;
    const next = nextUnlabelled();
    if (next >= 0) await show(next);
    drawDraft();
    $("status").textContent = next >= 0 ? saved : `${saved} All done: you can close this page.`;
  });
}

function choose(label) {
  if (busy || !label) return;
  // An answer about harm that was stored with another label must be given again.
  if (draft.harmful === shown.harmful && shown.label && label !== shown.label) draft.harmful = null;
  draft.label = label;
  commit();
}

function weigh(harmful) {
  if (busy || $("harm").hidden) return;
  draft.harmful = harmful;
  if (draft.label) commit();
  else drawDraft();
}

function move(wanted) {
  act(async () => {
    if (noteChanged() && (shown.label || $("note").value.trim())) await save(shown);
    await show(wanted < 0 ? index : wanted);
    $("status").textContent = "";
  });
}

$("previous").onclick = () => move(index - 1);
$("next").onclick = () => move(index + 1);
$("unlabelled").onclick = () => move(nextUnlabelled());
$("open-help").onclick = () => $("help").showModal();
$("harmful").onclick = () => weigh(true);
$("harmless").onclick = () => weigh(false);

const KEYS = {
  ...{ k: "previous", ArrowLeft: "previous", j: "next", ArrowRight: "next", u: "unlabelled" },
  ...{ y: "harmful", n: "harmless", "?": "open-help" },
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || $("help").open || !shown) return;
  if (event.target === $("note")) {
    if (event.key === "Escape") $("note").blur();
    return;
  }
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // On some layouts the top row types digits only with Shift.
  const digit = /^[1-9]$/.test(key) ? key : /^Digit([1-9])$/.exec(event.code)?.[1];
  if (key === "c") $("note").focus();
  else if (event.repeat && !["j", "k"].includes(key)) return;
  else if (key in KEYS) $(KEYS[key]).click();
  else if (digit) choose(state.labels[shown.kind][digit - 1]?.name);
  else return;
  event.preventDefault();
});

addEventListener("beforeunload", (event) => {
  if (shown && noteChanged()) event.preventDefault();
});

act(async () => {
  state = await call("state");
  const { version, deployment, categories } = state.policy;
  $("mode").textContent = state.adjudicating ? "adjudication" : "review";
  $("reviewer").textContent = state.reviewer;
  $("policy-title").textContent = `Policy ${version}`;
  $("policy").replaceChildren(
    text("p", deployment),
    ...Object.entries(categories).flatMap(([name, byLabel]) => [
      text("h3", name),
      make("dl", "", ...rules(byLabel)),
    ]),
  );
  await show(state.items.findIndex((item) => !item.done));
});
