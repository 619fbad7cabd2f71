// The charts' readout. All charts of a view share one time axis, so they all show the same moment.
const NS_PER_UNIT = [['s', 1e9], ['ms', 1e6], ['µs', 1e3], ['ns', 1]];

function formatDuration(ns) {
  const [unit, size] = NS_PER_UNIT.find(([, size]) => ns >= size * 0.9995) ?? NS_PER_UNIT.at(-1);
  const value = ns / size;
  return `${value.toFixed(size === 1 ? 0 : (value < 99.95) + (value < 9.995))} ${unit}`;
}

// With as many digits as tell apart moments that are `step` from each other.
function formatMoment(ns, step, greatest = ns) {
  const [unit, size] = NS_PER_UNIT.find(([, size]) => greatest >= size) ?? NS_PER_UNIT[1];
  const decimals = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
  return `${(ns / size).toFixed(Math.max(decimals, 0))} ${unit}`;
}

class Chart {
  constructor(root) {
    this.root = root;
    this.svg = root.querySelector('svg');
    this.width = this.svg.viewBox.baseVal.width;
    this.slotNs = Number(root.dataset.slot);
    this.slot = 0;
    this.svg.addEventListener('pointermove', (event) => this.pointAt(event));
    this.svg.addEventListener('pointerdown', (event) => this.pointAt(event));
    // A touch has no other way to point.
    this.svg.addEventListener('click', (event) => event.pointerType !== 'touch' && this.open());
    root.addEventListener('keydown', (event) => this.press(event));
    root.querySelector('.readout').textContent = 'Point or use the arrow keys to read it';
  }

  get readings() {
    const parse = (entry) => entry.split(':').map((part, position) => (position ? part : Number(part)));
    return (this.parsed ??= this.root.dataset.readings.split('|').filter(Boolean).map(parse));
  }

  pointAt({ clientX }) {
    const box = this.svg.getBoundingClientRect();
    const slot = (this.width * (clientX - box.left)) / box.width;
    // A spike is a stroke at the start of its slot, which must not be hard to hit.
    const isNear = ([x, , held]) => held && Math.abs(x - slot) <= (3 * this.width) / box.width;
    const [near] = this.readings.filter(isNear).sort((a, b) => Math.abs(a[0] - slot) - Math.abs(b[0] - slot));
    this.moveTo(near?.[0] ?? Math.floor(slot));
  }

  press(event) {
    const slots = this.readings.map(([slot]) => slot);
    const next = {
      ArrowRight: slots.find((slot) => slot > this.slot),
      ArrowLeft: slots.findLast((slot) => slot < this.slot),
      Home: slots[0],
      End: slots.at(-1),
    };
    if (event.key === 'Enter' && event.target === this.root) this.open();
    if (!(event.key in next)) return;
    event.preventDefault();
    this.moveTo(next[event.key] ?? this.slot);
  }

  moveTo(slot) {
    const inside = Math.max(0, Math.min(slot, Math.floor(this.width)));
    charts.forEach((chart) => here.view.contains(chart.root) && chart.show(inside));
  }

  get address() {
    const start = Number(this.root.dataset.from) + this.slot * this.slotNs;
    return `#timeline?from=${Math.max(start - 4 * this.slotNs, 0)}&to=${start + 12 * this.slotNs}`;
  }

  show(slot) {
    this.slot = slot;
    const [start, text, held] = this.readings.findLast(([start]) => start <= slot) ?? [];
    const value = create('strong', { textContent: (start < slot && held) || text || 'no value yet' });
    const moment = formatMoment(Number(this.root.dataset.from) + slot * this.slotNs, this.slotNs);
    const link = create('a', { href: this.address, textContent: 'Timeline', tabIndex: -1 });
    const reading = document.createElement('span');
    reading.append(`${moment}: `, value);
    this.root.querySelector('.readout').replaceChildren(reading, ...(byId('timeline') ? [link] : []));
    this.svg.querySelector('.cursor').setAttribute('d', `M${slot} 0V1000`);
  }

  open() {
    if (byId('timeline')) go(this.address);
  }
}

const charts = all('.chart').map((root) => new Chart(root));

