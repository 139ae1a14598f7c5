// What both pages share: elements, themes, keys, tokens and a listing. Input reaches the page only as text nodes.

const data = JSON.parse(document.getElementById('data').textContent);
const byId = id => document.getElementById(id);
const plural = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

const element = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const span = (className, ...children) => element('span', {class: className}, ...children);

function setChildren(node, children) {
  node.replaceChildren();
  fill(node, {}, children);
}

// The address after # holds the state, so that any view can be linked to.
const linkTo = fields => `#${new URLSearchParams(fields)}`;
const linkedFields = () => new URLSearchParams(location.hash.slice(1));

function toggleTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = isDark ? 'light' : 'dark';
}

function showDialog(title, ...content) {
  const dialog = element('dialog', {onclose: () => dialog.remove()}, element('h2', {}, title), ...content);
  dialog.onclick = () => getSelection().isCollapsed && dialog.close();
  document.body.append(dialog);
  dialog.showModal();
}

const table = rows => element('table', {}, rows.map(row => element('tr', {}, row.map(cell => element('td', {}, cell)))));

// Each binding is [keys, description, action]. The action gets the index of the key.
function bindKeys(pageBindings) {
  const keyNames = {ArrowDown: '↓', ArrowUp: '↑', ArrowLeft: '←', ArrowRight: '→', Escape: 'Esc'};
  const showKey = key => span('', element('kbd', {}, keyNames[key] ?? key), ' ');
  const showHelp = () => showDialog('Keys', table(bindings.map(([keys, description]) => [keys.map(showKey), description])));
  const bindings = [...pageBindings, [['t'], 'Light or dark', toggleTheme], [['?'], 'This list', showHelp]];
  byId('theme').onclick = toggleTheme;
  byId('help').onclick = showHelp;
  document.onkeydown = event => {
    const binding = bindings.find(([keys]) => keys.includes(event.key));
    const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches('select') || document.querySelector('dialog');
    if (!binding || isTaken) return;
    event.preventDefault();
    binding[2](binding[0].indexOf(event.key));
  };
}

// ---- Tokens ----

const anyOf = parts => new RegExp(parts.map(part => part.source).join('|'), 'g');
const IR_TOKEN = anyOf([
  /(?<comment>;.*)/,
  /^(?<label>[-\w$.]+|"[^"]*")(?=:)/,
  /(?<local>%(?:[-\w$.]+|"[^"]*"))/,
  /(?<global>[@$](?:[-\w$.]+|"[^"]*"))/,
  /(?<metadata>[!#][-\w$.]+)/,
  /(?<string>c?"[^"]*")/,
  /(?<type>(?:i\d+|ptr|void|half|bfloat|float|double|fp128|x86_fp80|label|token|metadata)\b)/,
  /(?<number>-?\d[\w.]*(?:[+-]\d+)?|(?:true|false|null|undef|poison|zeroinitializer)\b)/,
  /(?<word>[A-Za-z_][\w.]*)|\s+|[^]/,
]);
const MACHINE_TOKEN = anyOf([
  /(?<comment>;.*|#.*|\/\/.*|^\s+\.[a-z].*)/,
  /^(?<label>bb\.\d+|\.L\w+)(?=:)/,
  /(?<local>%\w+|bb\.\d+|\.L\w+|(?:frame|table)\.\d+|[sv](?:\d+\b|\[\d+:\d+\]))/,
  /(?<global>@(?:[-\w$.]+|"[^"]*"))/,
  /(?<number>\$?-?\d[\w.]*)/,
  /(?<word>[A-Za-z_][\w.]*)|\s+|[^]/,
]);
const SOURCE_TOKEN = anyOf([
  /(?<comment>\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?: .*|\/|$))/,
  /(?<string>"(?:\\.|[^"\\])*")/,
  /(?<number>\d[\w.]*)/,
  /(?<identifier>[A-Za-z_]\w*)|\s+|[^]/,
]);
const TOKENS = {IR: IR_TOKEN, 'machine IR': MACHINE_TOKEN, assembly: MACHINE_TOKEN, source: SOURCE_TOKEN};
const NAME_KINDS = new Set(['label', 'local', 'global', 'metadata', 'identifier']);
const LONGEST_LINE = 4000;

// A token is {text, kind, name}. A label's name is spelled as its uses are.
function tokenize(line, language) {
  let hasKeyword = false;
  const tokens = Array.from(line.slice(0, LONGEST_LINE).matchAll(TOKENS[language]), match => {
    const text = match[0];
    let kind = Object.keys(match.groups).find(group => match.groups[group]) ?? '';
    if (kind === 'word' && !hasKeyword) {
      kind = 'keyword';
      hasKeyword = !text.endsWith('tail') && text !== 'recipe';
    }
    return {text, kind, name: kind === 'label' && language === 'IR' ? `%${text}` : NAME_KINDS.has(kind) ? text : undefined};
  });
  return line.length > LONGEST_LINE ? [...tokens, {text: '…', kind: 'comment'}] : tokens;
}

function showToken(token, ...classes) {
  const node = span([token.kind, ...classes].filter(Boolean).join(' '), token.text);
  if (token.name) node.dataset.name = token.name;
  return node;
}

// ---- A listing of any length: only the rows in sight exist ----

class Listing {
  static ROW_HEIGHT = 20;
  static MARGIN = 12;

  constructor(node, showRow, clickRow) {
    Object.assign(this, {node, showRow, count: 0, spacer: element('div', {}), rows: element('div', {class: 'rows'})});
    node.append(this.spacer, this.rows);
    node.onscroll = () => this.firstInSight() !== this.drawnFor && this.draw();
    node.onclick = event => {
      const row = event.target.closest('.row');
      if (row && getSelection().isCollapsed) clickRow(Number(row.dataset.index), event.target.dataset.name);
    };
    new ResizeObserver(() => this.draw()).observe(node);
  }

  firstInSight() {
    return Math.floor(this.node.scrollTop / Listing.ROW_HEIGHT);
  }

  setCount(count) {
    this.count = count;
    this.rows.replaceChildren();
    this.spacer.style.height = `${(count + 2) * Listing.ROW_HEIGHT}px`;
    this.draw();
  }

  draw() {
    this.drawnFor = this.firstInSight();
    const first = Math.max(0, this.drawnFor - Listing.MARGIN);
    const end = Math.min(this.count, this.drawnFor + this.node.clientHeight / Listing.ROW_HEIGHT + Listing.MARGIN);
    const rows = [];
    for (let index = first; index < end; index++) rows.push(fill(this.showRow(index), {'data-index': index}, []));
    this.rows.style.top = `${first * Listing.ROW_HEIGHT}px`;
    this.rows.replaceChildren(...rows);
  }

  // Scrolls only if the row is out of sight or near the bottom.
  reveal(index) {
    const offset = index * Listing.ROW_HEIGHT - this.node.scrollTop, height = this.node.clientHeight;
    if (offset < 0 || offset > height * 0.85) this.node.scrollTop += offset - height / 4;
    this.draw();
  }
}
