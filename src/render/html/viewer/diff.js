/* exported differences */
"use strict";

/** Cuts `after` into parts that stayed, and parts that stand in place of what `was` there before. */
function differences(before, after) {
  const [old, fresh] = [before, after].map((text) => text.match(/[\p{L}\p{N}_.]+|./gsu) ?? []);
  let [start, end] = [0, 0];
  const shortest = Math.min(old.length, fresh.length);
  while (start < shortest && old[start] === fresh[start]) start++;
  while (start + end < shortest && old.at(-1 - end) === fresh.at(-1 - end)) end++;

  const parts = [{ text: fresh.slice(0, start).join(""), was: null }];
  const middles = [old, fresh].map((tokens) => tokens.slice(start, tokens.length - end));
  for (const [was, text] of align(...middles)) {
    const isSame = was === text;
    if (isSame !== (parts.at(-1).was === null)) parts.push({ text: "", was: isSame ? null : "" });
    parts.at(-1).text += text;
    if (!isSame) parts.at(-1).was += was;
  }
  return [...parts, { text: fresh.slice(fresh.length - end).join(""), was: null }];
}

/** Pairs the tokens of a longest common subsequence with each other, and all others with "". */
function* align(old, fresh) {
  const width = fresh.length + 1;
  const common = new Uint16Array((old.length + 1) * width);
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      const here = i * width + j;
      common[here] = old[i] === fresh[j] ? common[here + width + 1] + 1 : Math.max(common[here + width], common[here + 1]);
    }
  }
  for (let [i, j] = [0, 0]; i < old.length || j < fresh.length;) {
    const here = i * width + j;
    if (old[i] === fresh[j]) yield [old[i++], fresh[j++]];
    else if (j === fresh.length || (i < old.length && common[here + width] >= common[here + 1])) yield [old[i++], ""];
    else yield ["", fresh[j++]];
  }
}
