// What a rewrite took out and put in, word by word.

const MAX_DIFF_CELLS = 4_000_000;

function tokens(text) {
  // Chinese and Japanese have no spaces, so each of their characters is a word.
  const dense = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}";
  return text.match(new RegExp(`(?:(?![${dense}])[\\p{L}\\p{N}\\p{M}])+|\\s+|[^]`, "gu")) ?? [];
}

// For each token of each side, whether it is in their longest common subsequence.
function common(a, b) {
  const kept = [a.map(() => false), b.map(() => false)];
  let [start, endA, endB] = [0, a.length, b.length];
  for (; start < endA && start < endB && a[start] === b[start]; start++) {
    kept[0][start] = kept[1][start] = true;
  }
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) {
    kept[0][--endA] = kept[1][--endB] = true;
  }
  const [rows, width] = [endA - start, endB - start + 1];
  if (rows * width > MAX_DIFF_CELLS) return kept;
  const best = new Uint32Array((rows + 1) * width);
  const same = (i, j) => a[start + i] === b[start + j];
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = width - 2; j >= 0; j--) {
      const at = i * width + j;
      // A word counts for more than a space, which would otherwise match anywhere.
      const matched = same(i, j) ? best[at + width + 1] + (a[start + i].trim() ? 8 : 1) : 0;
      best[at] = Math.max(matched, best[at + width], best[at + 1]);
    }
  }
  for (let i = 0, j = 0; i < rows && j < width - 1; ) {
    const at = i * width + j;
    if (best[at] === best[at + width]) i++;
    else if (best[at] === best[at + 1]) j++;
    else kept[0][start + i++] = kept[1][start + j++] = true;
  }
  return kept;
}

function marked(parts, kept, tag) {
  const runs = [];
  parts.forEach((part, at) => {
    const bridge = !part.trim() && kept[at - 1] === false && kept[at + 1] === false;
    const changed = !kept[at] || bridge;
    if (runs.at(-1)?.changed === changed) runs.at(-1).text += part;
    else runs.push({ changed, text: part });
  });
  return runs.map(({ changed, text }) => (changed ? h(tag, {}, text) : text));
}

// Both texts as nodes, whole, with their differences marked.
function difference(before, after) {
  const at = before ? after.indexOf(before) : -1;
  if (at >= 0) {
    const added = (text) => text && h("ins", {}, text);
    return [[before], [added(after.slice(0, at)), before, added(after.slice(at + before.length))]];
  }
  const [a, b] = [tokens(before), tokens(after)];
  const [keptA, keptB] = common(a, b);
  const isWord = (part) => /[\p{L}\p{N}]/u.test(part);
  const shared = a.filter((part, at) => keptA[at] && isWord(part)).length;
  // To strike out all of a translated request would only make it hard to read.
  const struck = shared * 4 >= a.filter(isWord).length ? marked(a, keptA, "del") : [before];
  return [struck, marked(b, keptB, "ins")];
}
