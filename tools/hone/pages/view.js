// The page of hone view. The address holds the function and the step; the rest of the state is here.

const MODES = ['changes', 'diff', 'result'], GRAPHS = ['cfg', 'dom', 'post'], CONTEXT_LINES = 3;
const state = {mode: 'diff', graph: 'cfg', showsAll: false, blockName: null, markedName: null};
const listing = new Listing(byId('listing'), showRow, clickRow);
const graph = new Graph(byId('graph'), block => chooseBlock(block, true));

// ---- Snapshots: a function as some step left it ----

function unpackBlocks(numbers) {
  const blocks = [];
  for (let name = 0, firstLine = 0; numbers.hasMore();) {
    const other = () => blocks.length + numbers.next();
    blocks.push({
      name: data.strings[name += numbers.next()], firstLine: firstLine += numbers.next(),
      dominator: other(), postDominator: other(), header: other(), depth: numbers.next(),
      successors: Array.from({length: numbers.next()}, other),
    });
  }
  return blocks;
}

function unpackSnapshot(step) {
  const blocks = unpackBlocks(new Packed(step.blocks));
  const unpackParts = parts => parts.map(part => ({...part, blocks: new Packed(part.blocks).sums()}));
  return {
    lines: new Packed(step.lines).sums().map(line => data.strings[line]),
    graphs: Object.fromEntries(GRAPHS.map(kind => [kind, unpackParts(step.graphs[kind])])),
    language: step.language,
    blocks,
    blockNamed: new Map(blocks.map(({name}, block) => [name, block])),
  };
}

const isChange = step => 'lines' in step;

function snapshotAt(steps, index) {
  const step = steps.findLast((candidate, i) => i <= index && isChange(candidate));
  return step && (step.snapshot ??= unpackSnapshot(step));
}

function blockOfLine(line) {
  const blocks = state.snapshot.blocks;
  let low = 0, high = blocks.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (blocks[middle].firstLine <= line) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const tokensOf = line => tokenize(line, state.snapshot.language);
const bareName = name => name.replace(/^%/, '');
const chosenBlock = () => state.snapshot.blockNamed.get(state.blockName);

// A header's dominator is outside its loop, and mostly in the next loop out; but it may lie in a neighbour.
function outerHeader(header) {
  const blocks = state.snapshot.blocks;
  let block = blocks[header].dominator;
  while (block >= 0 && !(blocks[block].header === block && blocks[block].depth < blocks[header].depth)) block = blocks[block].dominator;
  return blocks[header].depth > 1 ? block : -1;
}

function isInLoop(block, header) {
  let inner = state.snapshot.blocks[block].header;
  while (inner >= 0 && inner !== header) inner = outerHeader(inner);
  return inner === header;
}

// ---- The list of steps ----

const formatTime = time => time < 1e6 ? `${(time / 1e3).toFixed(time < 1e4 ? 1 : 0)} µs` : `${(time / 1e6).toFixed(1)} ms`;
const isListed = (step, index) => state.showsAll || isChange(step) || (step.remarks && !step.isModuleStep) || index === state.index;
const stepLink = index => linkTo({function: state.function.name, step: index});

function showStepEntry(step, index, largest) {
  const growth = index ? step.size - state.function.steps[index - 1].size : 0;
  const remarkCount = step.remarks.split('\n').length - 1;
  const facts = [step.time && formatTime(step.time), step.isModuleStep && 'module', remarkCount && plural(remarkCount, 'remark')];
  return element('a', {class: isChange(step) ? 'step' : 'step idle', href: stepLink(index), 'aria-current': index === state.index},
    element('b', {class: 'clip', title: step.name}, step.name),
    element('span', {class: 'size', title: 'Instructions'}, step.size.toLocaleString('en')),
    element('small', {class: 'quiet'}, facts.filter(Boolean).join(' · ')),
    element('small', {class: growth > 0 ? 'plus' : 'minus'}, growth && `${growth > 0 ? '+' : '−'}${Math.abs(growth).toLocaleString('en')}`),
    isChange(step) && element('span', {class: 'meter', style: `width:${100 * step.size / largest}%`}));
}

function showSteps() {
  const steps = state.function.steps, largest = Math.max(...steps.map(step => step.size));
  let language = 'IR';
  const heading = step => isChange(step) && step.language !== language && element('h3', {}, language = step.language);
  setChildren(byId('steps'), steps.map((step, index) => isListed(step, index) && [heading(step), showStepEntry(step, index, largest)]));
  byId('steps').querySelector('[aria-current="true"]').scrollIntoView({block: 'nearest'});
  byId('all-steps').ariaPressed = state.showsAll;
  byId('total-time').textContent = formatTime(steps.reduce((sum, step) => sum + (step.isModuleStep ? 0 : step.time), 0));
}

function toggleAllSteps() {
  state.showsAll = !state.showsAll;
  showSteps();
}

function moveStep(direction) {
  const steps = state.function.steps;
  let index = state.index + direction;
  while (steps[index] && !isListed(steps[index], index)) index += direction;
  if (steps[index]) go(stepLink(index));
}

// ---- The listing ----

function foldUnchanged(rows) {
  const isNear = new Uint8Array(rows.length), shown = [];
  rows.forEach((row, i) => row.change && isNear.fill(1, Math.max(0, i - CONTEXT_LINES), i + CONTEXT_LINES + 1));
  if (!isNear.includes(1)) return rows;
  rows.forEach((row, i) => {
    if (isNear[i] || row.isUnfolded) shown.push(row);
    else if (shown.at(-1)?.folded) shown.at(-1).folded.push(row);
    else shown.push({folded: [row]});
  });
  return shown;
}

function showRows() {
  const {diff, mode} = state;
  state.rows = mode === 'changes' ? foldUnchanged(diff) : mode === 'diff' ? diff : diff.filter(row => row.change !== 'removed');
  for (const button of document.querySelectorAll('[data-mode]')) button.ariaPressed = button.dataset.mode === mode;
  listing.setCount(state.rows.length);
}

function revealRow(row) {
  if (!row) return;
  if (!state.rows.includes(row)) {
    state.rows.find(fold => fold.folded?.includes(row))?.folded.forEach(hidden => hidden.isUnfolded = true);
    showRows();
  }
  state.currentRow = row;
  listing.reveal(Math.max(0, state.rows.indexOf(row)));
}

const rowOfLine = line => state.diff.find(row => row.line === line && row.change !== 'removed');

function setMode(mode) {
  const row = state.currentRow ?? state.rows[listing.firstInSight()];
  state.mode = mode;
  showRows();
  const line = (row?.folded?.[0] ?? row)?.line;
  listing.reveal(Math.max(0, state.rows.findIndex(other => other.line >= line)));
}

function showRow(index) {
  const row = state.rows[index];
  if (row.folded) return element('div', {class: 'row fold'}, `⋯ ${plural(row.folded.length, 'unchanged line')}`);
  const change = state.mode === 'result' ? '' : row.change, tokens = tokensOf(row.text);
  const changed = change && row.other ? changedTokens(tokens, tokensOf(row.other)) : [];
  const isInBlock = blockOfLine(row.line) === chosenBlock() && row.text !== '';
  return element('div', {class: ['row', change, isInBlock && 'in-block', row === state.currentRow && 'current'].filter(Boolean).join(' ')},
    span('gutter', change === 'removed' ? '' : `${row.line + 1}`),
    span('sign', {added: '+', removed: '−'}[change]),
    tokens.map((token, i) => showToken(token, changed[i] && 'changed', markOf(row, tokens, i))));
}

function clickRow(index, name) {
  const row = state.rows[index];
  if (row.folded) {
    row.folded.forEach(hidden => hidden.isUnfolded = true);
    showRows();
    return;
  }
  state.currentRow = row;
  mark(name === state.markedName ? null : name);
  chooseBlock(state.snapshot.blockNamed.get(name) ?? blockOfLine(row.line), false);
}

// Goes round the rows that pass a test, from the current one.
function moveAmongRows(direction, isWanted) {
  const rows = state.diff, count = rows.length;
  const start = state.currentRow ? rows.indexOf(state.currentRow) : direction > 0 ? -1 : 0;
  for (let distance = 1; distance <= count; distance++) {
    const index = (start + direction * distance + count) % count, row = rows[index];
    if (!isWanted(row, rows[index - 1]) || (row.change === 'removed' && state.mode === 'result')) continue;
    revealRow(row);
    chooseBlock(blockOfLine(row.line), false);
    return;
  }
}

const startsChange = (row, previous) => row.change && (!previous?.change || (state.mode === 'result' && previous.change === 'removed'));

// ---- Marks: a name's definition, its uses, and a phi's inputs ----

function isDefinedAt(tokens, index) {
  const {kind} = tokens[index];
  if (kind === 'label') return true;
  if (state.snapshot.language !== 'IR') return tokens[index - 2]?.text === 'def';
  if (tokens[0].text === 'define') return kind === 'local' && ',)'.includes(tokens[index + 1].text) && tokens[index - 1].text === ' ';
  return tokens.findIndex(token => token.text === '=') > index;
}

function markOf(row, tokens, index) {
  const {name, kind} = tokens[index], {inputs, definition} = state.marks;
  if (name && name === state.markedName) return isDefinedAt(tokens, index) ? 'definition' : 'use';
  if (row === definition && inputs.size && index > 2 && (kind === 'number' || kind === 'local' || kind === 'global')) return 'input';
  return inputs.has(name) && isDefinedAt(tokens, index) && 'input';
}

function findMarks(name) {
  const marks = {definition: null, uses: new Set(), inputs: new Set(), inputCount: 0, blocks: new Map()};
  for (const row of name ? state.diff : []) {
    if (row.change === 'removed' || !row.text.includes(name.slice(1))) continue;
    const tokens = tokensOf(row.text);
    tokens.forEach((token, i) => {
      if (token.name !== name) return;
      if (isDefinedAt(tokens, i)) marks.definition ??= row;
      else marks.uses.add(row);
    });
  }
  const tokens = tokensOf(marks.definition?.text ?? '');
  if (tokens.some(token => token.kind === 'keyword' && token.text.toLowerCase() === 'phi')) {
    for (const token of tokens) if (token.kind === 'local' && token.name !== name) marks.inputs.add(token.name);
    const sources = tokens.map(token => state.snapshot.blockNamed.get(token.name)).filter(block => block !== undefined);
    marks.inputCount = sources.length;
    for (const block of sources) marks.blocks.set(block, 'input');
  }
  for (const row of marks.uses) marks.blocks.set(blockOfLine(row.line), 'use');
  if (marks.definition) marks.blocks.set(Math.max(0, blockOfLine(marks.definition.line)), 'definition');
  return marks;
}

function mark(name) {
  state.markedName = name;
  const {definition, uses, inputCount} = state.marks = findMarks(name);
  const chip = (kind, text, onclick) => element('button', {class: `chip ${kind}`, onclick}, text);
  setChildren(byId('marked'), !name ? [span('quiet', 'Click a value to mark its definition, its uses and a phi’s inputs.')] : [
    element('code', {class: 'clip'}, name),
    definition && chip('definition', `defined on line ${definition.line + 1}`, goToDefinition),
    definition || uses.size ? chip('use', `used on ${plural(uses.size, 'line')}`, () => goToUse(1)) : span('quiet', 'does not exist after this step'),
    inputCount && span('chip input', plural(inputCount, 'phi input')),
  ]);
  listing.draw();
}

const goToDefinition = () => moveAmongRows(1, row => row === state.marks.definition);
const goToUse = direction => moveAmongRows(direction, row => state.marks.uses.has(row));

// ---- The graphs ----

function describeNode(index, isStub) {
  const block = state.snapshot.blocks[index], nameOf = other => state.snapshot.blocks[other]?.name;
  const isNew = state.previous && !state.previous.blockNamed.has(block.name);
  const facts = [['', block.name], ['dominator ', nameOf(block.dominator)], ['post-dominator ', nameOf(block.postDominator)],
    [`at depth ${block.depth} in the loop of `, nameOf(block.header)], ['', isStub && 'in another part: click to go there']];
  return {
    name: bareName(block.name),
    title: facts.filter(([, value]) => value).map(fact => fact.join('')).join('\n'),
    classes: [isStub && 'stub', block.header === index && 'header', isNew && 'new'].filter(Boolean).join(' '),
    depth: block.depth,
    isChanged: state.changedBlocks.has(index),
    edgeCount: state.graph === 'cfg' && !isStub ? new Set(block.successors).size : 0,
  };
}

function describeEdge(from, to) {
  const {blocks, lines} = state.snapshot, {successors} = blocks[from];
  if (state.graph !== 'cfg') return '';
  if (!successors.includes(to)) return 'indirect';
  if (blocks[to].header === to && isInLoop(from, to)) return 'back';
  const isConditional = lines[(blocks[from + 1]?.firstLine ?? lines.length) - 2]?.startsWith('  br i1');
  return !isConditional ? '' : successors[0] === to ? 'taken' : 'untaken';
}

const graphParts = () => state.snapshot.graphs[state.graph];
const partOfBlock = block => Math.max(0, graphParts().findIndex(part => part.blocks.slice(0, part.own).includes(block)));

function showGraph(partIndex = partOfBlock(chosenBlock())) {
  const parts = graphParts();
  state.part = partIndex;
  for (const button of document.querySelectorAll('[data-graph]')) button.ariaPressed = button.dataset.graph === state.graph;
  setChildren(byId('parts'), parts.map((part, i) => element('option', {}, `Part ${i + 1} of ${parts.length}`)));
  Object.assign(byId('parts'), {hidden: parts.length < 2, selectedIndex: partIndex});
  graph.draw(parts[partIndex], describeNode, describeEdge);
  graph.highlight(chosenBlock(), state.marks.blocks);
  graph.reveal(chosenBlock());
}

function setGraph(kind) {
  state.graph = kind;
  showGraph();
}

function showLoops() {
  const blocks = state.snapshot.blocks, sizes = new Map();
  for (const {header} of blocks) if (header >= 0) sizes.set(header, (sizes.get(header) ?? 0) + 1);
  for (const header of [...sizes.keys()].sort((a, b) => blocks[b].depth - blocks[a].depth))
    if (outerHeader(header) >= 0) sizes.set(outerHeader(header), sizes.get(outerHeader(header)) + sizes.get(header));
  byId('loops').hidden = sizes.size === 0;
  setChildren(byId('loops'), [span('quiet', plural(sizes.size, 'loop')), [...sizes].map(([header, size]) =>
    element('button', {onclick: () => chooseBlock(header, true)}, bareName(blocks[header].name),
      span('quiet', ` depth ${blocks[header].depth}, ${plural(size, 'block')}`)))]);
}

function chooseBlock(block, scrollsListing) {
  state.blockName = state.snapshot.blocks[block]?.name;
  if (state.blockName && partOfBlock(block) !== state.part) showGraph();
  graph.highlight(block, state.marks.blocks);
  graph.reveal(block);
  if (scrollsListing) revealRow(rowOfLine(state.snapshot.blocks[block].firstLine));
  listing.draw();
}

// ---- A step ----

function showStepFacts(step) {
  const count = change => state.diff.filter(row => row.change === change).length;
  const size = `${plural(step.size, 'instruction')} in ${plural(state.snapshot.blocks.length, 'block')}`;
  byId('step-name').textContent = step.name;
  setChildren(byId('step-facts'), [
    state.previous && (isChange(step) ? [span('plus', `+${count('added')} `), span('minus', `−${count('removed')}`), ' · '] : 'no change · '),
    step.name === 'deleted' ? 'nothing refers to this function any more' : size,
  ]);
  byId('remarks').hidden = !step.remarks;
  byId('remarks').firstChild.textContent = step.isModuleStep ? 'Remarks on the whole module' : 'Remarks';
  const counts = new Map();
  for (const remark of step.remarks.replace(/^remark: (<unknown>:0:0: )?/gm, '').split('\n').filter(Boolean))
    counts.set(remark, (counts.get(remark) ?? 0) + 1);
  setChildren(byId('remarks').lastChild, [...counts].flatMap(([remark, times]) => [remark, times > 1 && span('quiet', ` ×${times}`), '\n']));
}

function showLinkedStep() {
  const fields = linkedFields(), shown = data.functions.find(({name}) => name === fields.get('function')) ?? data.functions[0];
  const index = shown.steps[Number(fields.get('step'))] ? Number(fields.get('step')) : 0;
  if (shown === state.function && index === state.index) return;
  const snapshot = snapshotAt(shown.steps, index), earlier = snapshotAt(shown.steps, index - 1);
  const previous = earlier?.language === snapshot.language ? earlier : null;
  if (shown !== state.function || snapshot.language !== state.snapshot.language) state.markedName = state.blockName = null;
  const diff = diffLines((previous ?? snapshot).lines, snapshot.lines);
  Object.assign(state, {function: shown, index, snapshot, previous, diff, currentRow: null, rows: []});
  const isInChangedBlock = row => row.change && row.text.trim();
  state.changedBlocks = new Set(diff.filter(isInChangedBlock).map(row => blockOfLine(row.line - (row.change === 'removed'))));
  document.title = `${shown.name} · ${shown.steps[index].name} · hone view`;
  byId('functions').selectedIndex = data.functions.indexOf(shown);
  listing.setCount(0);
  mark(state.markedName);
  showSteps();
  showStepFacts(shown.steps[index]);
  showLoops();
  showRows();
  showGraph();
  // Stay with what the reader was following, or else go to the first change.
  const followed = state.rows.indexOf(state.marks.definition ?? rowOfLine(snapshot.blocks[chosenBlock()]?.firstLine));
  listing.reveal(followed >= 0 ? followed : Math.max(0, state.rows.findIndex(row => row.change)));
}

function go(link) {
  location.replace(link);
  showLinkedStep();
}

function goToFunction(index) {
  if (data.functions[index]) go(linkTo({function: data.functions[index].name}));
}

function showOmitted() {
  showDialog(`${plural(data.omittedCount, 'more function')}`,
    element('p', {}, 'They are left out to keep this page small. To see one, run ',
      element('code', {}, `hone view ${data.file} --function NAME`), '. Largest first:'),
    table(data.omitted.map(([name, size]) => [element('code', {}, name), span('quiet clip', plural(size, 'instruction'))])));
}

function start() {
  byId('origin').textContent = `${data.file} · ${data.pipeline}`;
  Object.assign(byId('omitted'), {hidden: !data.omittedCount, textContent: `${data.omittedCount.toLocaleString('en')} more…`, onclick: showOmitted});
  if (data.functions.length === 0) {
    document.querySelector('main').hidden = byId('functions').hidden = true;
    bindKeys([]);
    showOmitted();
    return;
  }
  setChildren(byId('functions'), data.functions.map(({name}) => element('option', {}, `@${name}`)));
  const onChoice = (id, action) => byId(id).onchange = ({target}) => {
    action(target.selectedIndex);
    target.blur();
  };
  onChoice('functions', goToFunction);
  onChoice('parts', showGraph);
  byId('all-steps').onclick = toggleAllSteps;
  byId('fit').onclick = () => graph.fit();
  for (const button of document.querySelectorAll('[data-mode]')) button.onclick = () => setMode(button.dataset.mode);
  for (const button of document.querySelectorAll('[data-graph]')) button.onclick = () => setGraph(button.dataset.graph);
  const sign = key => key % 2 ? -1 : 1;
  bindKeys([
    [['j', 'k', 'ArrowRight', 'ArrowLeft'], 'Next or previous step', key => moveStep(sign(key))],
    [['Home', 'End'], 'First or last step', key => go(stepLink(key * state.function.steps.findLastIndex(isChange)))],
    [[']', '['], 'Next or previous function', key => goToFunction(data.functions.indexOf(state.function) + sign(key))],
    [['n', 'p'], 'Next or previous change', key => moveAmongRows(sign(key), startsChange)],
    [['u', 'U'], 'Next or previous use of the marked value', key => goToUse(sign(key))],
    [['g'], 'Its definition', goToDefinition],
    [['Escape'], 'Clear the marks', () => { mark(null); chooseBlock(-1, false); }],
    [['d'], 'Changes, diff or result', () => setMode(MODES[(MODES.indexOf(state.mode) + 1) % MODES.length])],
    [['a'], 'List all passes', toggleAllSteps],
    [['1', '2', '3'], 'Control flow, dominators, post-dominators', key => setGraph(GRAPHS[key])],
    [['+', '-', '0'], 'Zoom in, zoom out, fit', key => key === 2 ? graph.fit() : graph.zoom(1.25 ** sign(key))],
  ]);
  onhashchange = showLinkedStep;
  showLinkedStep();
  byId('listing').focus();
}

start();
