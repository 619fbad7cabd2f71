// Draws the timeline. Each track has a canvas of its own, which has pixels only while it is in sight. A row is
// searched for the next pixel's slice, so a drawing costs the same however many slices there are.
const ROW_HEIGHT = 20;
const SEVERITY_COLOURS = ['--muted', '--muted', '--link', '--warn-rule', '--bad', '--bad'];
const LABEL_FONT = '11.5px system-ui, sans-serif';

const plainColours = new Map();

// The first position for which `isBefore` is false.
function partitionPoint(length, isBefore) {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Slices in order of their starts. A message is one with no duration, and its content is its position.
class Row {
  constructor(track, starts, durations, contents, severities) {
    Object.assign(this, { track, starts, durations, contents, severities });
    // The latest end so far. Slices overlap only in a track's very last row.
    let reached = 0;
    this.reached = starts.map((start, position) => (reached = Math.max(reached, start + durations[position])));
  }

  static ofSlices(track, numbers) {
    const column = (offset) => Float64Array.from({ length: numbers.length / 3 }, (_, at) => numbers[3 * at + offset]);
    let start = 0;
    return new Row(track, column(0).map((pause) => (start += pause)), column(1), column(2));
  }

  static ofMessages(track, messages) {
    const column = (offset) => Float64Array.from(messages, (message) => message[offset]);
    return new Row(track, column(0), new Float64Array(messages.length), column(2), column(1));
  }

  // The first slice that lasts until `time`.
  firstAt(time) {
    return partitionPoint(this.starts.length, (at) => this.reached[at] < time);
  }

  // The slice at `time`, or else the nearest within `reach`.
  nearest(time, reach) {
    const distance = (at) => Math.max(this.starts[at] - time, time - this.starts[at] - this.durations[at], 0);
    const first = this.firstAt(time);
    return [first, first - 1].filter((at) => distance(at) <= reach).sort((a, b) => distance(a) - distance(b))[0];
  }
}

function prepareCanvas(canvas) {
  const { clientWidth, clientHeight } = canvas;
  const size = [clientWidth, clientHeight].map((pixels) => Math.round(pixels * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext('2d');
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, clientWidth, clientHeight);
  context.font = LABEL_FONT;
  context.textBaseline = 'middle';
  return context;
}

// One drawing of everything in sight.
class Painter {
  constructor(timeline) {
    const style = getComputedStyle(timeline.root);
    const colours = new Map();
    this.colour = (name) => colours.get(name) ?? colours.set(name, style.getPropertyValue(name)).get(name);
    this.timeline = timeline;
    this.width = timeline.axis.clientWidth;
    this.nsPerPixel = (timeline.to - timeline.from) / this.width;
    const rough = this.nsPerPixel * 120;
    const power = 10 ** Math.floor(Math.log10(rough));
    this.step = Math.max(1, [1, 2, 5, 10].find((digit) => digit * power >= rough * 0.8) * power);
    const first = Math.ceil(timeline.from / this.step);
    const length = Math.floor(timeline.to / this.step) - first + 1;
    this.ticks = Array.from({ length }, (_, number) => (first + number) * this.step);
  }

  x(time) {
    return Math.max(-2, Math.min((time - this.timeline.from) / this.nsPerPixel, this.width + 2));
  }

  fillTimes(context, colour, [start, end], top, height) {
    context.fillStyle = this.colour(colour);
    context.fillRect(this.x(start), top, Math.max(this.x(end) - this.x(start), 1.5), height);
  }

  drawAxis() {
    const { axis, data, mark, to } = this.timeline;
    const context = prepareCanvas(axis);
    const height = axis.clientHeight;
    if (mark) this.fillTimes(context, '--mark', mark, 0, height);
    for (const time of this.ticks) {
      const label = formatMoment(time, this.step, to);
      context.fillStyle = this.colour('--muted');
      context.fillRect(this.x(time), 4, 1, height);
      if (this.x(time) + context.measureText(label).width + 4 < this.width) context.fillText(label, this.x(time) + 4, 10);
    }
    data.detailed.forEach((times) => this.fillTimes(context, '--accent', times, height - 3, 3));
  }

  drawTrack({ canvas, rows }) {
    const context = prepareCanvas(canvas);
    const height = canvas.clientHeight;
    context.fillStyle = this.colour('--rule');
    this.ticks.forEach((time) => context.fillRect(this.x(time), 0, 1, height));
    if (this.timeline.mark) this.fillTimes(context, '--mark', this.timeline.mark, 0, height);
    rows.forEach((row, number) => this.drawRow(context, row, number * ROW_HEIGHT));
  }

  drawRow(context, row, top) {
    const { from, to, selected } = this.timeline;
    const draw = (row.severities ? this.drawMessage : this.drawSlice).bind(this, context, row, top);
    for (let at = row.firstAt(from); at < row.starts.length && row.starts[at] <= to; ) {
      const right = draw(at);
      // Slices that end within the next pixel would hardly show.
      at = Math.max(at + 1, row.firstAt(from + (right + 0.5) * this.nsPerPixel));
    }
    // What was searched for or is severe must show, however small it is.
    for (const at of this.timeline.prominentIn(row)) if (row.reached[at] >= from && row.starts[at] <= to) draw(at);
    if (selected?.row !== row) return;
    const left = this.x(row.starts[selected.at]);
    const width = this.x(row.starts[selected.at] + row.durations[selected.at]) - left;
    const margin = row.severities ? 6 : 0;
    context.strokeStyle = this.colour('--ink');
    context.lineWidth = 2;
    context.strokeRect(left - margin, top + 1, Math.max(width, 2) + 2 * margin, ROW_HEIGHT - 3);
  }

  // Returns where it ends, as `drawSlice` does.
  drawMessage(context, row, top, at) {
    const x = this.x(row.starts[at]);
    context.fillStyle = this.colour(SEVERITY_COLOURS[row.severities[at]]);
    context.fill(new Path2D(`M${x - 5} ${top + 5}h10l-5 11z`));
    return x + 2;
  }

  drawSlice(context, row, top, at) {
    const content = row.contents[at];
    const left = this.x(row.starts[at]);
    const width = Math.max(this.x(row.starts[at] + row.durations[at]) - left, 1.5);
    const isDimmed = this.timeline.isDimmed(row, at);
    if (isDimmed) context.globalAlpha = 0.22;
    // Hatching is slow to draw, and would not show on a narrow box.
    const merged = () => (width > 6 ? this.hatching(context) : this.colour('--hatch'));
    context.fillStyle = content < 0 ? merged() : this.fillOf(row, at);
    context.fillRect(Math.round(left), top, Math.round(width > 4 ? width - 1 : width), ROW_HEIGHT - 1);
    if (width > 30) {
      const inset = Math.max(left, 0) + 4;
      context.fillStyle = this.colour('--ink');
      context.fillText(this.caption(context, row, at, left + width - inset - 4), inset, top + ROW_HEIGHT / 2);
    }
    if (isDimmed) context.globalAlpha = 1;
    return left + width;
  }

  // As much as fits. A number is whole or absent, since a part of one would read as another.
  caption(context, row, at, room) {
    const fits = (text) => context.measureText(text).width <= room;
    const name = this.timeline.nameOf(row, at);
    if (row.contents[at] < 0) return fits(name) ? name : '';
    // Bevy's `system{name="game::steer"}` is `steer`.
    const short = name.replace(/^Frame (\d+)$/, '$1').replace(/^\w+\{name="?(?:\w+::)*(\w+)"?\}$/, '$1');
    const duration = formatDuration(row.durations[at]);
    const whole = [`${name} · ${duration}`, name, short].find(fits);
    if (whole !== undefined || row.track.kind === 'frames') return whole ?? '';
    return `${short.slice(0, Math.max(partitionPoint(short.length, (length) => fits(`${short.slice(0, length)}…`)) - 1, 0))}…`;
  }

  fillOf({ track, contents, durations }, at) {
    if (track.kind === 'frames') {
      return this.colour(durations[at] >= 2 * track.median ? '--slow-frame' : `--frame${contents[at] % 2}`);
    }
    // Steps of the golden angle keep cost centres apart, and the first of them the most.
    const [, , centre] = this.timeline.data.labels[contents[at]];
    return this.plainColour(`oklch(${this.colour('--zone-tone')} ${(110 + centre * 137.5) % 360})`);
  }

  // A canvas reads `rgb()` many times faster.
  plainColour(colour) {
    if (!plainColours.has(colour)) {
      const pixel = new OffscreenCanvas(1, 1).getContext('2d');
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
      plainColours.set(colour, `rgb(${pixel.getImageData(0, 0, 1, 1).data.slice(0, 3)})`);
    }
    return plainColours.get(colour);
  }

  hatching(context) {
    if (this.pattern) return this.pattern;
    const tile = create('canvas', { width: 6, height: 6 }).getContext('2d');
    tile.fillStyle = this.colour('--frame0');
    tile.fillRect(0, 0, 6, 6);
    tile.strokeStyle = this.colour('--hatch');
    tile.stroke(new Path2D('M0 6L6 0M-1 1L1-1M5 7L7 5'));
    return (this.pattern = context.createPattern(tile.canvas, 'repeat'));
  }
}

