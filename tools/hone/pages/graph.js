// Draws a graph that Graphviz has laid out, and lets it be dragged and zoomed.

// Reads the numbers that tools/hone/view/packed.h writes.
class Packed {
  constructor(text) {
    Object.assign(this, {text, at: 0});
  }

  hasMore() {
    return this.at < this.text.length;
  }

  next() {
    let bits = 0;
    for (let weight = 1, digit = 32; digit & 32; weight *= 32) {
      digit = this.text.charCodeAt(this.at++) - 63;
      bits += (digit & 31) * weight;
    }
    return bits % 2 ? (1 - bits) / 2 : bits / 2;
  }

  // Calls `take` until the numbers run out.
  list(take) {
    const items = [];
    while (this.hasMore()) items.push(take(this));
    return items;
  }

  sums() {
    let sum = 0;
    return this.list(() => sum += this.next());
  }
}

function unpackLayout([width, height, nodes, edges]) {
  const takeEdge = numbers => {
    const edge = [numbers.next(), numbers.next()];
    for (let count = numbers.next(), x = 0, y = 0; count > 0; count--) edge.push(x += numbers.next(), y += numbers.next());
    return edge;
  };
  const takeNode = numbers => [numbers.next(), numbers.next(), numbers.next()];
  return {size: [width, height], nodes: new Packed(nodes).list(takeNode), edges: new Packed(edges).list(takeEdge)};
}

const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

class Graph {
  static NODE_HEIGHT = 26;
  static LONGEST_NAME = 24;
  static READABLE_SCALE = 0.72;

  constructor(svg, clickBlock) {
    Object.assign(this, {svg, clickBlock, scene: shape('g', {}), nodes: new Map(), edges: [], x: 0, y: 0, scale: 1});
    svg.append(this.scene);
    svg.onwheel = event => {
      event.preventDefault();
      const frame = svg.getBoundingClientRect();
      if (event.ctrlKey) this.zoom(Math.exp(-event.deltaY / 300), event.clientX - frame.left, event.clientY - frame.top);
      else this.moveTo(this.x - event.deltaX, this.y - event.deltaY);
    };
    svg.onpointerdown = () => this.dragged = 0;
    svg.onpointermove = event => {
      if (event.buttons !== 1) return;
      this.dragged += Math.hypot(event.movementX, event.movementY);
      this.moveTo(this.x + event.movementX, this.y + event.movementY);
    };
  }

  static drawEdge(points, className) {
    const [fromX, fromY, x, y] = points.slice(-4), angle = Math.atan2(y - fromY, x - fromX) * 180 / Math.PI;
    return shape('g', {class: `edge ${className}`},
      shape('path', {d: `M${points.slice(0, 2)}C${points.slice(2)}`}),
      shape('polygon', {points: '1,0 -7,3.5 -7,-3.5', transform: `translate(${x},${y}) rotate(${angle})`}));
  }

  drawNode(block, [x, y, width], {name, title, classes, depth, isChanged, edgeCount}) {
    const undrawn = edgeCount - this.edges.filter(({ends}) => ends[0] === block).length;
    const height = Graph.NODE_HEIGHT, longest = Graph.LONGEST_NAME - 1;
    const node = shape('g', {class: `node ${classes}`, transform: `translate(${x},${y})`, style: `--depth:${Math.min(depth, 4)}`},
      shape('title', {}, title),
      shape('rect', {x: -width / 2, y: -height / 2, width, height, rx: 6}),
      shape('text', {}, name.length > longest ? `${name.slice(0, 11)}…${name.slice(12 - longest)}` : name),
      undrawn > 0 && shape('text', {class: 'undrawn', x: width / 2 + 8, y: -height / 2}, `+${undrawn} more`),
      isChanged && shape('circle', {cx: width / 2 - 2, cy: 2 - height / 2, r: 3.5}));
    node.onclick = () => this.dragged > 4 || this.clickBlock(block);
    this.nodes.set(block, {node, x, y});
    return node;
  }

  // `describeNode(block, isStub)` and `describeEdge(from, to)` say how each looks.
  draw(part, describeNode, describeEdge) {
    const layout = unpackLayout(data.layouts[part?.layout] ?? [1, 1, '', '']);
    this.nodes.clear();
    this.edges = layout.edges.map(([tail, head, ...points]) => {
      const ends = [part.blocks[tail], part.blocks[head]];
      return {ends, node: Graph.drawEdge(points, describeEdge(...ends))};
    });
    const nodes = layout.nodes.map((box, i) => this.drawNode(part.blocks[i], box, describeNode(part.blocks[i], i >= part.own)));
    setChildren(this.scene, [this.edges.map(edge => edge.node), nodes]);
    if (part && part.layout === this.layoutIndex) return;
    Object.assign(this, {layout, layoutIndex: part?.layout});
    this.fit(Graph.READABLE_SCALE);
    if (part) this.reveal(part.blocks[0]);
  }

  // `marks` maps blocks to "definition", "use" or "input".
  highlight(chosen, marks) {
    for (const [block, {node}] of this.nodes) {
      node.classList.toggle('chosen', block === chosen);
      for (const mark of ['definition', 'use', 'input']) node.classList.toggle(mark, marks.get(block) === mark);
    }
    for (const {ends, node} of this.edges) node.classList.toggle('chosen', ends.includes(chosen));
  }

  moveTo(x, y) {
    Object.assign(this, {x, y});
    this.scene.setAttribute('transform', `translate(${x},${y}) scale(${this.scale})`);
  }

  zoom(factor, x = this.svg.clientWidth / 2, y = this.svg.clientHeight / 2) {
    const ratio = Math.min(3, Math.max(0.05, this.scale * factor)) / this.scale;
    this.scale *= ratio;
    this.moveTo(x - (x - this.x) * ratio, y - (y - this.y) * ratio);
  }

  fit(leastScale = 0.02) {
    const margin = 20, [width, height] = this.layout.size, {clientWidth, clientHeight} = this.svg;
    this.scale = Math.max(leastScale, Math.min(1.15, (clientWidth - 2 * margin) / width, (clientHeight - 2 * margin) / height));
    this.moveTo((clientWidth - width * this.scale) / 2, Math.max(margin, (clientHeight - height * this.scale) / 2));
  }

  reveal(block) {
    if (!this.nodes.has(block)) return;
    const {x, y} = this.nodes.get(block), {clientWidth, clientHeight} = this.svg;
    const shifted = (origin, place, size) => {
      const shown = origin + place * this.scale;
      return shown > 20 && shown < size - 20 ? origin : size / 2 - place * this.scale;
    };
    this.moveTo(shifted(this.x, x, clientWidth), shifted(this.y, y, clientHeight));
  }
}
