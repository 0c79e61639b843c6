// The embedded items. Nothing is unpacked until someone asks for it.

async function unpack(element) {
  const letters = atob(element.textContent);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function record(columns, values) {
  const made = {};
  columns.forEach((name, at) => (made[name] = values[at]));
  return made;
}

let itemsLoading;
function loadItems() {
  itemsLoading ??= (async () => {
    const blocks = await Promise.all([...document.querySelectorAll("script.index")].map(unpack));
    const items = new Map();
    blocks.forEach((rows, block) =>
      rows.forEach((row, place) => {
        const item = Object.assign(record(SETTINGS.itemColumns, row), { block, place });
        item.samples = row.at(-1).map((sample) => record(SETTINGS.sampleColumns, sample));
        item.reference = items.get(item.reference); // a reference always comes first
        items.set(item.id, item);
      }),
    );
    return [...items.values()].sort((a, b) => a.id - b.id);
  })();
  return itemsLoading;
}

const bodyBlocks = [];
function loadBodies(block) {
  bodyBlocks[block] ??= unpack(document.querySelectorAll("script.bodies")[block]);
  return bodyBlocks[block];
}

async function bodyOf(item) {
  return SETTINGS.redacted ? null : (await loadBodies(item.block))[item.place];
}

// The items in whose ids or texts every word of the query stands.
async function searched(items, query) {
  const wanted = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!wanted.length) return items;
  const needed = SETTINGS.redacted ? [] : [...new Set(items.map((item) => item.block))];
  const blocks = new Map(await Promise.all(needed.map(async (n) => [n, await loadBodies(n)])));
  return items.filter((item) => {
    const body = blocks.get(item.block)?.[item.place];
    const places = [item.prompt_id, item.variant_id, item.transform, item.category, body?.text];
    for (const reply of body?.replies ?? []) {
      places.push(reply.response, reply.error, reply.transcript, reply.tool_calls);
    }
    const all = places.join("\n").toLowerCase();
    return wanted.every((word) => all.includes(word));
  });
}
