// The timeline's zoom, pan, selection and search. Its settings are `from`, `to` and `mark` in nanoseconds, and `find`.
const MIN_SPAN_NS = 50;
// How near the pointer must come to a slice, and how far it may move in a click, in pixels.
const POINTER_REACH = 5;
const MAX_PROMINENT = 2000;
const SEVERITY_NAMES = ['trace', 'debug', 'info', 'warning', 'error', 'fatal'];

class Timeline {
  constructor(root) {
    this.root = root;
    this.data = JSON.parse(byId('timeline-data').textContent);
    this.axis = root.querySelector('.axis');
    this.area = root.querySelector('.tracks');
    this.tip = root.querySelector('.tip');
    this.search = root.querySelector('input');
    this.tracks = this.data.tracks.map((track) => this.addTrack(track));
    this.rows = this.tracks.flatMap((track) => track.rows);
    this.pointers = new Map();

    this.area.addEventListener('wheel', (event) => this.wheel(event), { passive: false });
    this.area.addEventListener('pointerdown', (event) => this.pointerDown(event));
    this.area.addEventListener('pointermove', (event) => this.pointerMove(event));
    this.area.addEventListener('pointerup', (event) => this.pointerUp(event));
    this.area.addEventListener('pointercancel', (event) => this.pointers.delete(event.pointerId));
    this.area.addEventListener('pointerleave', () => (this.tip.hidden = true));
    this.area.addEventListener('keydown', (event) => this.press(event));
    this.search.addEventListener('input', () => {
      setSettings({ find: this.search.value });
      this.find();
    });
    for (const button of all('[data-zoom]', root)) button.addEventListener('click', () => this.zoom(Number(button.dataset.zoom)));
    for (const name of ['resize', 'scroll']) addEventListener(name, () => this.drawSoon());
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.drawSoon());
  }

  addTrack(track) {
    track.rows = track.rows.map((numbers) => Row.ofSlices(track, numbers));
    if (track.messages) track.rows.unshift(Row.ofMessages(track, track.messages));
    track.canvas = create('canvas', { width: 0, height: 0 });
    track.canvas.style.height = `${track.rows.length * ROW_HEIGHT}px`;
    const kind = { frames: track.name === 'Frame' ? 'marks' : 'frames', thread: `thread ${track.id}`, gpu: 'GPU', messages: 'of threads without zones' }[track.kind];
    const heading = create('h2', { textContent: `${track.name} ` });
    heading.append(create('span', { className: 'muted', textContent: kind }));
    this.area.append(heading, track.canvas);
    return track;
  }

  // Takes its state from the address.
  show() {
    const numbers = (...texts) => (texts.length === 2 && texts.every((text) => /^\d+$/.test(text)) ? texts.map(Number) : null);
    this.mark = numbers(...(here.settings.get('mark')?.split('-') ?? []));
    this.search.value = here.settings.get('find') ?? '';
    this.tip.hidden = true;
    this.select(null);
    this.find();
    const range = numbers(here.settings.get('from'), here.settings.get('to'));
    this.setRange(...(range ?? (this.mark ? this.around(...this.mark) : [this.data.from, this.data.to])));
    this.draw();
  }

  around(start, end) {
    const margin = (end - start) / 4 || (this.data.to - this.data.from) / 200;
    return [start - margin, end + margin];
  }

  setRange(from, to) {
    const span = Math.min(Math.max(to - from, MIN_SPAN_NS), this.data.to - this.data.from);
    this.from = Math.max(this.data.from, Math.min(from, this.data.to - span));
    this.to = this.from + span;
    this.root.querySelector('.span').textContent = `${formatDuration(span)} in view`;
  }

  moveTo(from, to) {
    this.setRange(from, to);
    setSettings({ from: Math.round(this.from), to: Math.round(this.to) }, saveSoon);
    this.drawSoon();
  }

  // `anchor` is the part of the width that stays where it is.
  zoom(factor, anchor = 0.5) {
    const span = this.to - this.from;
    const next = Math.min(Math.max(span * factor, MIN_SPAN_NS), this.data.to - this.data.from);
    const from = this.from + (span - next) * anchor;
    this.moveTo(from, from + next);
  }

  pan(part) {
    const shift = (this.to - this.from) * part;
    this.moveTo(this.from + shift, this.to + shift);
  }

  drawSoon() {
    if (here.view.contains(this.root)) this.frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    if (!this.axis.clientWidth) return;
    const painter = new Painter(this);
    const boxes = this.tracks.map((track) => track.canvas.getBoundingClientRect());
    painter.drawAxis();
    this.tracks.forEach((track, position) => {
      if (boxes[position].bottom > -200 && boxes[position].top < innerHeight + 200) painter.drawTrack(track);
      else if (track.canvas.width) track.canvas.width = 0;
    });
  }

  find() {
    const text = this.search.value.trim().toLowerCase();
    this.found = text && this.data.labels.map(([name, own]) => `${name} ${own}`.toLowerCase().includes(text));
    this.rows.forEach((row) => (row.prominent = null));
    this.drawSoon();
  }

  isDimmed(row, at) {
    return this.found && row.track.kind !== 'frames' && !this.found[row.contents[at]];
  }

  prominentIn(row) {
    const isProminent = (at) => {
      if (row.severities) return row.severities[at] > 2;
      if (row.track.kind === 'frames') return row.contents[at] in row.track.cards;
      return this.found && this.found[row.contents[at]];
    };
    return (row.prominent ??= [...row.starts.keys()].filter(isProminent).slice(0, MAX_PROMINENT));
  }

  nameOf({ track, contents, severities }, at) {
    const content = contents[at];
    if (severities) {
      const row = tables.flatMap((table) => table.rows).find((row) => row.element.id === `messages-${content}`);
      return row.element.querySelector('.message').textContent;
    }
    const noun = track.kind === 'frames' ? 'frame' : 'zone';
    if (content < 0) return `${(-content).toLocaleString('en')} ${noun}${content === -1 ? '' : 's'}, merged`;
    if (track.kind === 'frames') return `Frame ${content}`;
    const [name, text] = this.data.labels[content];
    return text ? `${name} (${text})` : name;
  }

  // Where a slice leads, and what to call that.
  linkOf({ row, at }) {
    const content = row.contents[at];
    if (row.severities) return [`#messages-${content}`, 'Messages'];
    if (content < 0) return [];
    if (row.track.kind === 'frames') return content in row.track.cards ? [`#${row.track.cards[content]}`, 'What ran inside'] : [];
    return this.data.places[this.data.labels[content][2]];
  }

  describe(slice) {
    const { row, at } = slice;
    const size = row.severities ? SEVERITY_NAMES[row.severities[at]] : formatDuration(row.durations[at]);
    const moment = formatMoment(row.starts[at], Math.min(1000, this.to - this.from));
    const [href, textContent] = this.linkOf(slice);
    return [
      create('strong', { textContent: this.nameOf(row, at) }),
      create('span', { textContent: `${size} · at ${moment}` }),
      ...(textContent ? [href ? create('a', { href, textContent }) : create('span', { textContent })] : []),
    ];
  }

  select(slice) {
    this.selected = slice;
    const [start, end] = this.mark ?? [];
    const mark = this.mark ? [`Marked: ${end > start ? `${formatDuration(end - start)} from ` : ''}${formatMoment(start, 1000)}`] : [];
    this.root.querySelector('.readout').replaceChildren(...(slice ? this.describe(slice) : mark));
    this.drawSoon();
  }

  open(slice) {
    const [address] = this.linkOf(slice);
    const start = slice.row.starts[slice.at];
    if (address) go(address);
    else this.moveTo(...this.around(start, start + slice.row.durations[slice.at]));
  }

  partAt(clientX) {
    const box = this.axis.getBoundingClientRect();
    return (clientX - box.left) / box.width;
  }

  sliceAt({ clientX, clientY }) {
    const track = this.tracks.find(({ canvas }) => canvas === document.elementFromPoint(clientX, clientY));
    const row = track?.rows[Math.floor((clientY - track.canvas.getBoundingClientRect().top) / ROW_HEIGHT)];
    const span = this.to - this.from;
    const at = row?.nearest(this.from + span * this.partAt(clientX), (span * POINTER_REACH) / this.axis.clientWidth);
    return at === undefined ? null : { row, at };
  }

  // Over a track's name, the wheel scrolls the page.
  wheel(event) {
    if (!event.target.matches('canvas') && !event.ctrlKey) return;
    event.preventDefault();
    const unit = event.deltaMode ? ROW_HEIGHT : 1;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (sideways) this.pan((unit * (event.deltaX || event.deltaY)) / this.axis.clientWidth);
    else this.zoom(Math.exp(unit * event.deltaY * (event.ctrlKey ? 0.01 : 0.003)), this.partAt(event.clientX));
    this.tip.hidden = true;
  }

  pointerDown(event) {
    if (event.button !== 0) return;
    this.area.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event);
    this.travel = this.pointers.size > 1 ? Infinity : 0;
  }

  pointerMove(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return this.hover(event);
    this.pointers.set(event.pointerId, event);
    this.travel += Math.hypot(event.clientX - before.clientX, event.clientY - before.clientY);
    this.tip.hidden = true;
    const other = [...this.pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      const gap = (pointer) => Math.max(Math.abs(pointer.clientX - other.clientX), 20);
      return this.zoom(gap(before) / gap(event), this.partAt(other.clientX));
    }
    this.pan((before.clientX - event.clientX) / this.axis.clientWidth);
    // The browser does this for a finger.
    if (event.pointerType === 'mouse') scrollBy(0, before.clientY - event.clientY);
  }

  // A finger cannot hover, so its first tap shows the figures and its second opens the slice.
  pointerUp(event) {
    if (!this.pointers.delete(event.pointerId) || this.travel > POINTER_REACH) return;
    const slice = this.sliceAt(event);
    const isSelected = slice && slice.row === this.selected?.row && slice.at === this.selected.at;
    this.select(slice);
    if (slice && (event.pointerType === 'mouse' || isSelected)) this.open(slice);
  }

  hover(event) {
    const slice = this.sliceAt(event);
    this.tip.hidden = !slice;
    this.area.style.cursor = slice ? 'pointer' : '';
    if (!slice) return;
    this.tip.replaceChildren(...this.describe(slice));
    const { offsetWidth, offsetHeight } = this.tip;
    const below = event.clientY + 18;
    this.tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - offsetWidth - 20))}px`;
    this.tip.style.top = `${below + offsetHeight > innerHeight ? event.clientY - offsetHeight - 10 : below}px`;
  }

  press(event) {
    const actions = {
      '+ = w': () => this.zoom(0.5, this.anchor()),
      '- _ s': () => this.zoom(2, this.anchor()),
      'arrowleft a': () => this.pan(-0.2),
      'arrowright d': () => this.pan(0.2),
      '0 home': () => this.zoom(Infinity),
      n: () => this.step(1),
      p: () => this.step(-1),
      arrowdown: () => this.changeRow(1),
      arrowup: () => this.changeRow(-1),
      enter: () => this.selected && this.open(this.selected),
      escape: () => this.select(null),
    };
    const keys = Object.keys(actions).find((keys) => keys.split(' ').includes(event.key.toLowerCase()));
    if (!keys || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[keys]();
  }

  // The middle of what is in view of the selected slice, or else of the view.
  anchor() {
    if (!this.selected) return 0.5;
    const { row, at } = this.selected;
    const part = (time) => Math.max(0, Math.min((time - this.from) / (this.to - this.from), 1));
    return (part(row.starts[at]) + part(row.starts[at] + row.durations[at])) / 2;
  }

  step(direction) {
    if (!this.selected) return this.changeRow(1);
    const { row } = this.selected;
    const at = Math.max(0, Math.min(this.selected.at + direction, row.starts.length - 1));
    this.select({ row, at });
    const span = this.to - this.from;
    if (row.starts[at] > this.to || row.reached[at] < this.from) this.moveTo(row.starts[at] - span / 2, row.starts[at] + span / 2);
  }

  // Selects the nearest slice in view, in the next row that has one.
  changeRow(direction) {
    const span = this.to - this.from;
    const time = this.from + span * this.anchor();
    const first = this.selected ? this.rows.indexOf(this.selected.row) + direction : 0;
    for (let number = first; this.rows[number]; number += this.selected ? direction : 1) {
      const row = this.rows[number];
      const at = row.nearest(time, span / 2);
      if (at === undefined) continue;
      this.select({ row, at });
      const top = row.track.canvas.getBoundingClientRect().top + row.track.rows.indexOf(row) * ROW_HEIGHT;
      scrollBy(0, Math.min(top - this.axis.getBoundingClientRect().bottom, 0) + Math.max(top + 2 * ROW_HEIGHT - innerHeight, 0));
      return;
    }
  }
}

let timeline = null;

onRoute(() => {
  const root = here.view.querySelector('.timeline');
  if (root) (timeline ??= new Timeline(root)).show();
});

