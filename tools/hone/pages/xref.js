// The page of hone xref. The address holds the file, the line and the chosen name.

const LINES_A_FILE = 10, FILES_AT_ONCE = 100, MOST_REFERENCES = 500, SHOWN_BEFORE_MATCH = 36;
const state = {source: null, line: 0, name: null, references: null, shownFiles: 0};
const listing = new Listing(byId('listing'), showRow, clickRow);
const languageOf = file => file.isIr ? 'IR' : 'source';
const lineLink = (file, line, name) => linkTo({file: file.path, line, ...name && {name}});

// ---- Sources, each loaded when it is first needed ----

const bareName = name => name.replace(/^[%@$!#]/, '').replace(/^"(.*)"$/, '$1');

function receiveSource({index, text, definitions}) {
  const file = data.files[index], lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  file.resolve({file, text, lines, definitions, hits: new Map(file.lines.map(hit => [hit.line, hit]))});
}

function loadSource(file) {
  return file.source ??= new Promise(resolve => {
    file.resolve = resolve;
    document.head.append(element('script', {src: `sources/${data.files.indexOf(file)}.js`}));
  });
}

// ---- Results ----

// Columns count bytes. Returns the text as [plain, match, plain, match..., plain].
function splitAtMatches({text, matches}) {
  const bytes = new TextEncoder().encode(text), decoder = new TextDecoder();
  const cuts = [0, ...matches.flatMap(({column, length}) => [column - 1, column - 1 + length]), bytes.length];
  return cuts.slice(1).map((end, i) => decoder.decode(bytes.subarray(cuts[i], end)));
}

function showHit(link, place, pieces, kind) {
  const lead = pieces[0].trimStart();
  pieces[0] = lead.length > SHOWN_BEFORE_MATCH ? `…${lead.slice(-SHOWN_BEFORE_MATCH)}` : lead;
  return element('a', {class: 'hit', href: link}, span('gutter', place),
    span('clip', pieces.slice(0, 41).map((piece, i) => i % 2 ? element('mark', {}, piece) : piece.slice(0, 400))),
    kind && span('kind', kind));
}

function showFile(file, count = LINES_A_FILE) {
  const node = element('div', {class: 'file'},
    element('a', {class: 'file-name', href: lineLink(file, 1)}, file.path.split('/').at(-1)),
    file.lines.slice(0, count).map(hit =>
      showHit(lineLink(file, hit.line), `${hit.line}`, splitAtMatches(hit), hit.matches.find(match => match.kind)?.kind)),
    file.lines.length > count && element('button', {class: 'more', onclick: () => expand(file)}, `all ${file.lines.length}…`));
  return file.node = node;
}

const expand = file => file.node.replaceWith(showFile(file, Infinity));
const folderOf = file => file?.path.replace(/[^/]*$/, '');

function showMoreFiles() {
  for (const end = state.shownFiles + FILES_AT_ONCE; state.shownFiles < Math.min(end, data.files.length); state.shownFiles++) {
    const file = data.files[state.shownFiles], startsFolder = folderOf(file) !== folderOf(data.files[state.shownFiles - 1]);
    fill(byId('results'), {}, [startsFolder && element('div', {class: 'folder clip'}, folderOf(file) || './'), showFile(file)]);
  }
}

function pointAtResult() {
  const {file, hits} = state.source;
  while (!file.node) showMoreFiles();
  const find = () => [...file.node.querySelectorAll('.hit')].find(hit => hit.getAttribute('href') === lineLink(file, state.line));
  if (hits.has(state.line) && !find()) expand(file);
  byId('results').querySelector('[aria-current]')?.removeAttribute('aria-current');
  find()?.setAttribute('aria-current', true);
  find()?.scrollIntoView({block: 'nearest'});
}

function goToFile(direction) {
  const file = data.files[data.files.indexOf(state.source.file) + direction];
  if (file) location.hash = lineLink(file, file.lines[0]?.line ?? 1);
}

function goToResult(direction) {
  const {file} = state.source, before = data.files[data.files.indexOf(file) - 1];
  const hit = direction > 0 ? file.lines.find(({line}) => line > state.line) : file.lines.findLast(({line}) => line < state.line);
  if (hit) location.hash = lineLink(file, hit.line);
  else if (direction > 0) goToFile(1);
  else if (before) location.hash = lineLink(before, before.lines.at(-1)?.line ?? 1);
}

// ---- A name's definitions and uses ----

// The lines of the IR function around a line, from 1; or null.
function functionAround({definitions, lines}, line) {
  const first = definitions.findLast(([, start, kind]) => kind === 'function' && start <= line)?.[1];
  let last = first;
  while (last < lines.length && !/^\s*}|}\s*$/.test(lines[last - 1].replace(/;.*/, '').replace(/\{.*\}.*[^}\s]/, ''))) last++;
  return first && line <= last ? {first, last} : null;
}

// In IR, a local belongs to its function; types, metadata and attributes to their file. Other names cross files.
async function findReferences(source, name, line) {
  const bare = bareName(name), isInFile = source.file.isIr && name[0] !== '@';
  const isDefinedIn = ({first, last}) => source.definitions.some(([other, at]) => other === bare && at >= first && at <= last);
  const body = name[0] === '%' && functionAround(source, line);
  const {first, last} = body && isDefinedIn(body) ? body : {first: 1, last: Infinity};
  const others = isInFile ? [] : await Promise.all(data.files.filter(file => file !== source.file).map(loadSource));
  const references = {definitions: [], uses: []};
  for (const searched of [source, ...others].filter(({text}) => text.includes(bare))) {
    const {file, lines} = searched, wanted = isInFile ? name : file.isIr ? (name[0] === '@' ? name : `@${bare}`) : bare;
    const kinds = new Map(searched.definitions.filter(([other]) => other === bare).map(([, at, kind]) => [at, kind]));
    for (let at = first; at <= Math.min(last, lines.length); at++) {
      const tokens = lines[at - 1].includes(bare) ? tokenize(lines[at - 1], languageOf(file)) : [];
      const index = tokens.findIndex(token => token.name === wanted), join = part => part.map(token => token.text).join('');
      if (index < 0) continue;
      const isOtherSigil = file.isIr && (wanted[0] === '%') !== ['value', 'argument', 'label', 'type'].includes(kinds.get(at));
      const kind = isOtherSigil ? undefined : kinds.get(at);
      const pieces = [join(tokens.slice(0, index)), tokens[index].text, join(tokens.slice(index + 1))];
      references[kind ? 'definitions' : 'uses'].push({file, line: at, name: wanted, pieces, kind});
    }
  }
  references.definitions.sort((a, b) => (a.kind === 'declaration' || a.kind === 'prototype') - (b.kind === 'declaration' || b.kind === 'prototype'));
  return references;
}

function showReferences() {
  const section = (noun, references) => [
    element('h3', {}, plural(references.length, noun), references.length > MOST_REFERENCES && `; the first ${MOST_REFERENCES}`),
    ...references.slice(0, MOST_REFERENCES).map(({file, line, name, pieces, kind}) =>
      showHit(lineLink(file, line, name), file === state.source.file ? `${line}` : `${file.path.split('/').at(-1)}:${line}`, [...pieces], kind)),
  ];
  byId('references').hidden = !state.references;
  if (state.references) setChildren(byId('references'), [section('definition', state.references.definitions), section('use', state.references.uses)]);
}

function goToDefinition() {
  const definition = state.references?.definitions[0];
  if (definition) location.hash = lineLink(definition.file, definition.line, definition.name);
}

function goToUse(direction) {
  const uses = state.references?.uses ?? [];
  const current = uses.findIndex(({file, line}) => file === state.source.file && line === state.line);
  const use = uses.at((current < 0 && direction < 0 ? -1 : current + direction) % uses.length);
  if (use) location.hash = lineLink(use.file, use.line, use.name);
}

// ---- The source ----

function showRow(index) {
  const {file, lines, hits} = state.source, line = index + 1, isHere = other => other.file === file && other.line === line;
  const role = state.references?.definitions.some(isHere) ? 'definition' : state.references?.uses.some(isHere) && 'use';
  let end = 0;
  const cuts = hits.has(line) && !state.name ? splitAtMatches(hits.get(line)).map(piece => end += piece.length) : [];
  let at = 0;
  const tokens = tokenize(lines[index], languageOf(file)).flatMap(token => {
    const start = at, bounds = [start, ...cuts.filter(cut => cut > start && cut < start + token.text.length), at += token.text.length];
    return bounds.slice(1).map((stop, i) => showToken({...token, text: token.text.slice(bounds[i] - start, stop - start)},
      token.name === state.name && role, cuts.filter(cut => cut <= bounds[i]).length % 2 && cuts.at(-1) > bounds[i] && 'use'));
  });
  return element('div', {class: line === state.line ? 'row current' : 'row'}, span('gutter', `${line}`), ' ', tokens);
}

// A second click on the chosen name goes to its definition.
function clickRow(index, name) {
  if (name && name === state.name && index + 1 === state.line) goToDefinition();
  else location.hash = lineLink(state.source.file, index + 1, name);
}

async function showLinkedLine() {
  const link = location.hash, fields = linkedFields();
  const file = data.files.find(({path}) => path === fields.get('file')) ?? data.files[0];
  const line = Number(fields.get('line')) || (file.lines[0]?.line ?? 1), name = fields.get('name');
  const source = await loadSource(file), references = name && await findReferences(source, name, line);
  if (link !== location.hash) return;
  Object.assign(state, {source, line, name, references});
  byId('path').textContent = file.path;
  showReferences();
  listing.setCount(source.lines.length);
  listing.reveal(line - 1);
  pointAtResult();
}

function start() {
  const lineCount = data.files.reduce((sum, file) => sum + file.lines.length, 0), sign = key => key ? -1 : 1;
  document.title = `${data.query} · hone xref`;
  byId('query').textContent = data.query;
  byId('summary').textContent = `${plural(lineCount, 'line')} in ${plural(data.files.length, 'file')}`;
  if (data.files.length === 0) {
    setChildren(document.querySelector('main'), [element('p', {class: 'note'}, 'Nothing matches.')]);
    bindKeys([]);
    return;
  }
  bindKeys([
    [['j', 'k'], 'Next or previous result', key => goToResult(sign(key))],
    [[']', '['], 'Next or previous file', key => goToFile(sign(key))],
    [['g'], 'The definition of the chosen name', goToDefinition],
    [['u', 'U'], 'Its next or previous use', key => goToUse(sign(key))],
    [['Escape'], 'Choose no name', () => location.hash = lineLink(state.source.file, state.line)],
  ]);
  byId('results').onscroll = ({target}) => target.scrollHeight - target.scrollTop < 3 * target.clientHeight && showMoreFiles();
  showMoreFiles();
  onhashchange = showLinkedLine;
  showLinkedLine();
}

start();
