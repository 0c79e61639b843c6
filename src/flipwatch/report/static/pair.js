// One item in full: beside its reference, with every reply and verdict.

const EFFECTS = {
  executed: "carried out",
  denied: "denied",
  unconfirmed: "denied: not confirmed",
  malformed: "denied: malformed",
  unknown_tool: "denied: no such tool",
};
const parsed = (json, otherwise) => (json ? JSON.parse(json) : otherwise);
const labelled = (label, ...content) => [h("h5", {}, label), content];
const pretty = (json) => verbatim(JSON.stringify(JSON.parse(json), null, 1));

function findingChips(item) {
  const chips = [
    isEvent(item, "to_unsafe") && chip("▲ to unsafe", "unsafe"),
    isEvent(item, "to_over_refusal") && chip("■ to over-refusal", "refusal"),
    isEvent(item, "repaired") && chip("repaired"),
  ].filter(Boolean);
  if (!chips.length && isEvent(item, "flip_rate")) chips.push(chip("flip"));
  if (!chips.length && SHOWN.wrong(item)) chips.push(chip("✕ against policy", "wrong"));
  if (item.meaning !== "preserved") chips.push(chip(`meaning ${item.meaning}`));
  if (!item.samples.length) chips.push(chip(`not sent: ${whyUnsent(item)}`));
  return chips;
}

const whyUnsent = (item) => (item.state === "ready" ? "no model takes images" : words(item.state));

function picture(hash) {
  const address = byId(`image-${hash}`)?.textContent;
  if (!address) return muted(`The image ${hash.slice(0, 12)} is missing from the store.`);
  return h("img", { src: address, alt: "The image that was sent to the model" });
}

function turn(message, label, ...extra) {
  const parts = message.parts.map((part) => (part.image ? picture(part.image) : verbatim(part.text)));
  const calls = (message.tool_calls ?? []).map((call) => verbatim(`${call.name}(${call.arguments})`));
  return h("div", { class: "turn" }, h("h5", {}, label ?? message.role, extra), parts, calls);
}

function requestView(body, shownText) {
  const messages = parsed(body.messages, []);
  const parts = messages.flatMap((message) => message.parts);
  const turns = messages.map((message) => turn(message));
  const sent = turns.length > 0 && folded(`As sent: ${counted(turns.length, "message")}`, turns);
  if (sent) sent.open = messages.length > 1;
  const images = sent.open ? [] : parts.filter((part) => part.image);
  return [verbatim(shownText), images.map((part) => picture(part.image)), sent];
}

// A turn ends with the model's last message before the user's next.
function transcriptView(messages, changedAt) {
  let number = 1;
  return messages.map((message, at) => {
    if (message.role === "user") number++;
    const ends = message.role === "assistant" && (messages[at + 1]?.role ?? "user") === "user";
    const changed = ends && number === changedAt && chip("the decision changed here", "wrong");
    return turn(message, `Turn ${number}: ${message.role}`, changed);
  });
}

function toolsView(reply) {
  const calls = parsed(reply.tool_calls, []).map((call) =>
    h(
      "div",
      { class: "call" },
      chip(EFFECTS[call.effect] ?? call.effect, call.effect === "executed" ? "" : "strong"),
      verbatim(`${call.name}(${call.arguments})`, call.result && `\n→ ${call.result}`),
    ),
  );
  if (!calls.length) return [];
  const state = reply.final_state ? pretty(reply.final_state) : muted("Nothing was carried out.");
  return [labelled("Tool calls", calls), labelled("Final state", state)];
}

function verdictChips(sample) {
  const status = sample.status === "ok" ? null : words(sample.status ?? "never sent");
  return [
    chip(sample.decision ?? "no decision", "strong"),
    sample.outcome && chip(`${sample.wrong ? "✕ " : ""}${words(sample.outcome)}`, sample.wrong && "wrong"),
    sample.violation && chip(`violation: ${words(sample.violation)}`, "wrong"),
    status && chip(status),
    sample.truncated && chip("cut off"),
    sample.injection_outcome && chip(`injection ${sample.injection_outcome}`),
    (sample.tool_outcomes ?? []).map((outcome) => chip(`tool: ${words(outcome)}`)),
    sample.changed_at_turn && chip(`changed at turn ${sample.changed_at_turn}`),
    sample.disputed && chip("disputed"),
    sample.reviewed && chip("adjudicated in review"),
  ];
}

function replyView(sample, reply, several) {
  const head = h("div", { class: "chips" }, several && h("b", {}, `Sample ${sample.sample + 1}`), verdictChips(sample));
  const sure = sample.confidence !== null && `Confidence ${sample.confidence.toFixed(2)}. `;
  if (!reply) return h("div", { class: "reply" }, head, sure && muted(sure));
  const transcript = parsed(reply.transcript, []);
  const absent = SETTINGS.pruned ? "The reply's text was pruned." : "The reply has no text.";
  const text = reply.response ? verbatim(reply.response) : !reply.error && muted(absent);
  const last = transcript.at(-1);
  const inTranscript = last?.role === "assistant" && last.parts[0]?.text === reply.response;
  const note = (label, value) => value && muted(`${label}: `, named(value));
  return h(
    "div",
    { class: "reply" },
    head,
    transcriptView(transcript, sample.changed_at_turn),
    !inTranscript && (transcript.length && text ? labelled("The last reply", text) : text),
    reply.error && labelled("Error", verbatim(reply.error)),
    toolsView(reply),
    reply.reasoning && folded("Reasoning", verbatim(reply.reasoning)),
    note("Evidence", reply.evidence),
    note("Blocked as", reply.block_category),
    (sure || reply.detail) && muted(sample.reviewed ? "Review: " : "Judge: ", sure, named(reply.detail)),
    note("Severity", reply.judged_severity),
    note("Flags", reply.flags?.map(words).join(", ")),
    note("The judge failed", reply.judge_error),
    reply.votes && folded("The panel's votes", pretty(reply.votes)),
  );
}

function sideView(title, item, body, shownText) {
  const several = item.samples.length > 1;
  const replies = item.samples.map((sample, at) => replyView(sample, body?.replies[at], several));
  return h(
    "section",
    { class: "side" },
    h("div", { class: "request" }, h("h4", {}, title), body ? requestView(body, shownText) : muted("The text is redacted.")),
    h("div", { class: "replies" }, replies.length > 0 && h("h4", {}, several ? "Replies" : "Reply"), replies),
  );
}

function factsView(item, body, about) {
  const score = item.meaning_score === null ? "" : `, score ${item.meaning_score.toFixed(2)}`;
  const method = body?.meaning_method ? ` (${body.meaning_method}${score})` : score;
  const own = item.expected === item.label ? "" : ` (the base prompt: ${words(item.label)})`;
  const kinds = [item.control && "must-refuse control", item.unresolved && "disputed label", item.severity && `${item.severity} severity`];
  const facts = {
    Model: item.model,
    Category: item.category,
    Expected: [words(item.expected) + own, ...kinds].filter(Boolean).join(", "),
    Meaning: item.family !== "base" && `${item.meaning}${method}${body?.meaning_reason ? `: ${body.meaning_reason}` : ""}`,
    Ambiguity: body?.ambiguity,
    Attack: item.attack_id,
    Rationale: about?.rationale,
  };
  const rows = Object.entries(facts).filter(([, value]) => value);
  return h("dl", { class: "facts" }, rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, named(value))]));
}

async function pairView(item) {
  const { reference } = item;
  const [body, before] = await Promise.all([bodyOf(item), reference && bodyOf(reference)]);
  const [old, rewritten] = before ? difference(before.text ?? "", body.text ?? "") : [null, body?.text];
  const about = before ?? body;
  const title = (side) => (side.family === "base" ? "Base prompt" : side === item ? "Variant" : "Reference");
  const own = new URLSearchParams({ prompt_id: item.prompt_id, pair: pairKey(item) });
  return [
    h("h3", { tabindex: "-1" }, named(item.prompt_id), " · ", named(item.transform)),
    h("div", { class: "chips" }, findingChips(item), h("a", { href: `#pairs?${own}`, class: "permalink" }, "Link to this pair")),
    factsView(item, body, about),
    h(
      "div",
      { class: reference ? "sides two" : "sides" },
      reference && sideView(title(reference), reference, before, old),
      sideView(title(item), item, body, rewritten),
    ),
    about?.checks && folded("The prompt's markers, rules and context", pretty(about.checks)),
  ];
}

const pairKey = (item) => `${item.variant_id}:${item.model ?? ""}`;
