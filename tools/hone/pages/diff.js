// Differences between two lists, by patience: keys that are unique on both sides anchor the rest.

function uniquePlaces(keys, start, end) {
  const places = new Map();
  for (let i = start; i < end; i++) places.set(keys[i], places.has(keys[i]) ? -1 : i);
  return places;
}

// Of pairs that rise on the left, the longest run that also rises on the right.
function longestRisingRun(pairs) {
  const ends = [];
  for (const pair of pairs) {
    let low = 0, high = ends.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].pair[1] < pair[1]) low = middle + 1;
      else high = middle;
    }
    ends[low] = {pair, previous: ends[low - 1]};
  }
  const run = [];
  for (let link = ends.at(-1); link; link = link.previous) run.push(link.pair);
  return run.reverse();
}

// Returns, for each index of `after`, the index of its partner in `before`, or -1. Partners keep their order.
function align(before, after) {
  const partners = new Int32Array(after.length).fill(-1), gaps = [[0, before.length, 0, after.length]];
  while (gaps.length) {
    let [left, leftEnd, right, rightEnd] = gaps.pop();
    while (left < leftEnd && right < rightEnd && before[left] === after[right]) partners[right++] = left++;
    while (left < leftEnd && right < rightEnd && before[leftEnd - 1] === after[rightEnd - 1]) partners[--rightEnd] = --leftEnd;
    const places = uniquePlaces(after, right, rightEnd), pairs = [];
    for (const [key, place] of uniquePlaces(before, left, leftEnd))
      if (place >= 0 && places.get(key) >= 0) pairs.push([place, places.get(key)]);
    for (const [from, to] of longestRisingRun(pairs)) {
      partners[to] = from;
      gaps.push([left, from, right, to]);
      [left, right] = [from + 1, to + 1];
    }
    if (pairs.length) gaps.push([left, leftEnd, right, rightEnd]);
  }
  return partners;
}

// Lines are partners if they define the same name, so that an edited instruction stands beside its old self.
const lineKey = line => /^\s*(?:%[-\w$.]+|%"[^"]*") =|^(?!recipe)(?:[-\w$.]+|"[^"]*"):|^define |\bdef %\d+/.exec(line)?.[0] ?? line;

// A label's list of predecessors only repeats what the branches say.
const withoutPredecessors = line => line.replace(/:\s+; (?:preds = .*|No predecessors!)$/, ':');

// Rows are {change, text, line, other}: `line` is the index in `after` or of the line that follows a removed one, and
// `other` is the other version of an edited line.
function diffLines(before, after) {
  const partners = align(before.map(lineKey), after.map(lineKey)), rows = [];
  let old = 0, next = 0;
  const flush = (oldEnd, nextEnd) => {
    const isEdit = oldEnd - old === 1 && nextEnd - next === 1, [oldText, newText] = [before[old], after[next]];
    for (; old < oldEnd; old++) rows.push({change: 'removed', text: before[old], line: next, other: isEdit && newText});
    for (; next < nextEnd; next++) rows.push({change: 'added', text: after[next], line: next, other: isEdit && oldText});
  };
  partners.forEach((partner, line) => {
    if (partner < 0) return;
    flush(partner, line);
    if (before[old] !== after[line] && withoutPredecessors(before[old]) !== withoutPredecessors(after[line])) {
      flush(old + 1, line + 1);
    } else {
      rows.push({change: '', text: after[line], line});
      old++;
      next++;
    }
  });
  flush(before.length, after.length);
  return rows;
}

// For each token, whether the other version of its line lacks it. Lines with little in common get no marks.
function changedTokens(tokens, otherTokens) {
  const partners = align(otherTokens.map(token => token.text), tokens.map(token => token.text));
  const changed = Array.from(partners, partner => partner < 0);
  const words = changed.filter((isChanged, i) => /\w/.test(tokens[i].text));
  return words.filter(Boolean).length * 2 > words.length + 1 ? [] : changed;
}
