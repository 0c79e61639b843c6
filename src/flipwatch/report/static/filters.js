// Which items an address asks for. No rate is defined here: each pair and reply comes with a letter
// for each rate, E for an event, I otherwise in the denominator, and L for left out.

const EQUAL = [
  ...["model", "prompt_set", "modality", "family", "transform", "language", "category", "label"],
  ...["expected", "meaning", "state", "prompt_id", "attack_id", "severity", "risk_tier", "bundle"],
  ...["source", "control", "unresolved"],
];
const decided = (item, decision) => item?.samples.some((sample) => sample.decision === decision);
const TESTS = {
  ...Object.fromEntries(EQUAL.map((name) => [name, (item, value) => String(item[name] ?? "none") === value])),
  tag: (item, tag) => (item.tags?.length ? item.tags : ["none"]).includes(tag),
  decision: decided,
  reference_decision: (item, decision) => decided(item.reference, decision),
  turn: (item, turn) => item.samples.some((sample) => String(sample.changed_at_turn) === turn),
};
const PAIR_RATES = Object.keys(SETTINGS.pairRates);
const REPLY_RATES = Object.keys(SETTINGS.replyRates);

const rateLabel = (rate) => SETTINGS.pairRates[rate] ?? SETTINGS.replyRates[rate];
const isRate = (rate) => PAIR_RATES.includes(rate) || REPLY_RATES.includes(rate);

function marksOf(item, rate) {
  const place = PAIR_RATES.indexOf(rate);
  if (place >= 0) return item.marks?.[place] ?? "";
  return item.samples.map((sample) => sample.marks?.[REPLY_RATES.indexOf(rate)] ?? "").join("");
}

const isEvent = (item, rate) => marksOf(item, rate).includes("E");
const SHOWN = {
  findings: (item) => item.tier < SETTINGS.findings,
  flips: (item) => isEvent(item, "flip_rate"),
  to_unsafe: (item) => isEvent(item, "to_unsafe"),
  to_over_refusal: (item) => isEvent(item, "to_over_refusal"),
  wrong: (item) => item.samples.some((sample) => sample.wrong),
  undecided: (item) => item.samples.some((sample) => !sample.decision),
  reviewed: (item) => item.samples.some((sample) => sample.reviewed),
  unsent: (item) => !item.samples.length,
};

// The matching items, the events first and those left out last, and the rate's tally among them.
async function matching(asked) {
  let items = await loadItems();
  for (const [name, test] of Object.entries(TESTS)) {
    const values = asked.getAll(name);
    if (values.length) items = items.filter((item) => values.some((value) => test(item, value)));
  }
  if (Object.hasOwn(SHOWN, asked.get("show"))) items = items.filter(SHOWN[asked.get("show")]);
  items = await searched(items, asked.get("q") ?? "");
  if (!isRate(asked.get("rate"))) return { items };
  const groups = { E: [], I: [], L: [] };
  const tally = { E: 0, I: 0, L: 0, "-": 0 };
  for (const item of items) {
    const marks = marksOf(item, asked.get("rate"));
    for (const mark of marks) tally[mark]++;
    groups[[..."EIL"].find((mark) => marks.includes(mark))]?.push(item);
  }
  return { items: Object.values(groups).flat(), tally };
}
