'use strict';
// Where the reader is lives in the address's fragment, so links and the back button need nothing more.
const main = document.querySelector('main');
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Only a page of rows is in the document at a time, which keeps thousands of them quick to sort.
class Table {
  constructor(root) {
    this.root = root;
    this.body = root.querySelector('tbody');
    this.rows = [...this.body.rows].map((element) => ({ element }));
    this.search = root.querySelector('input');
    this.more = root.querySelector('.more');
    this.page = this.limit = Number(root.dataset.page);
    this.search.addEventListener('input', () => this.draw(this.page));
    this.more.addEventListener('click', () => this.draw(this.limit + Math.max(this.page, 200)));
    all('th', root).forEach((heading) => heading.addEventListener('click', () => this.sort(heading)));
    root.querySelector('.tools').hidden = this.rows.length <= 5;
    this.draw(this.page);
  }

  sort(heading) {
    const isNumber = heading.classList.contains('n');
    const before = heading.getAttribute('aria-sort');
    const descends = before ? before === 'ascending' : isNumber;
    all('th', this.root).forEach((other) => other.removeAttribute('aria-sort'));
    heading.setAttribute('aria-sort', descends ? 'descending' : 'ascending');
    for (const row of this.rows) {
      const cell = row.element.cells[heading.cellIndex];
      row.key = isNumber ? Number(cell.dataset.v) : cell.textContent.toLowerCase();
    }
    this.rows.sort((a, b) => (descends ? -1 : 1) * ((a.key > b.key) - (a.key < b.key)));
    this.draw(this.page);
  }

  draw(limit, extra) {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    // Titles hold the whole path and the function's name.
    const read = (cell) => [cell.textContent, ...all('[title]', cell).map((part) => part.title)].join(' ');
    const text = (row) => (row.text ??= read(row.element.cells[0]).toLowerCase());
    const found = this.rows.filter((row) => row === extra || words.every((word) => text(row).includes(word)));
    const shown = found.filter((row, position) => position < limit || row === extra);
    this.limit = limit;
    this.body.replaceChildren(...shown.map((row) => row.element));
    this.more.hidden = shown.length === found.length;
    const status = shown.length < found.length ? `${shown.length} of ${found.length}` : `${found.length}`;
    this.root.querySelector('[role=status]').textContent = words.length ? `${status} found` : status;
  }

  reveal(id) {
    const row = this.rows.find((row) => row.element.id === id);
    if (row && !row.element.isConnected) this.draw(this.limit, row);
  }
}

const tables = all('.sortable').map((root) => new Table(root));

function chooseHeat(kind) {
  main.dataset.heat = kind;
  all('.heats input').forEach((input) => (input.checked = input.value === kind));
}

// A line names its hot places as a letter for the kind of heat and a number, such as `z3`.
const placesOf = (line) => line?.dataset.places?.split(' ') ?? [];
function cardOf(line) {
  const place = placesOf(line).find((place) => place[0] === main.dataset.heat);
  return place && byId(`${line.closest('.view').id}-p${place.slice(1)}`);
}

let openCard = null;
let clickedLine = null;

function closeCard() {
  openCard?.list.append(openCard.card);
  openCard = null;
}

function showCard(card, view) {
  chooseHeat(card.dataset.kind);
  const line = cardOf(clickedLine) === card ? clickedLine : byId(`${view.id}-${card.dataset.line}`);
  if (!line) return;
  openCard = { card, line, list: card.parentNode };
  line.after(card);
}

function zoom(box) {
  all('.zoomed', box.closest('.flame')).forEach((other) => other.classList.remove('zoomed'));
  for (; box; box = box.parentNode.closest('.box')) box.classList.add('zoomed');
}

function route(hash = location.hash) {
  const id = hash.slice(1) || 'overview';
  const named = byId(id.split('-')[0]);
  const view = named?.matches('.view') ? named : byId('overview');
  const lazy = view.querySelector(':scope > noscript');
  if (lazy) view.innerHTML = lazy.textContent;
  const isNewView = !view.classList.contains('shown');
  closeCard();
  all('.shown, .here, .zoomed').forEach((element) => element.classList.remove('shown', 'here', 'zoomed'));
  view.classList.add('shown');
  document.querySelector('.heats')?.classList.toggle('idle', !view.matches('.file, #overview'));
  const tab = view.matches('.file') ? byId('source').hash : `#${view.id}`;
  all('nav a').forEach((link) => (link.hash === tab ? link.setAttribute('aria-current', 'page') : link.removeAttribute('aria-current')));

  tables.forEach((table) => view.contains(table.root) && table.reveal(id));
  const target = byId(id) ?? view;
  if (target === view) {
    if (isNewView) scrollTo(0, 0);
  } else {
    target.classList.add('here');
    if (target.matches('.card')) showCard(target, view);
    if (target.matches('.l') && !cardOf(target) && placesOf(target).length) chooseHeat(placesOf(target)[0][0]);
    if (target.matches('.box > a')) zoom(target.parentNode);
    target.scrollIntoView({ block: isNewView || target.matches('.l') ? 'center' : 'nearest' });
  }
  // So that the Tab key carries on from here.
  if (!target.matches('a, [tabindex]')) target.tabIndex = -1;
  if (hash) target.focus({ preventScroll: true });
  clickedLine = null;
}

// Unlike following the link, this does not make the browser jump to where the target was before.
function go(id) {
  history.pushState(null, '', `#${id}`);
  route();
}

main.addEventListener('click', (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const box = event.target.closest('.box > a');
  const line = event.target.closest('.l');
  const card = cardOf(line);
  if (!box && !(card && getSelection().isCollapsed)) return;
  event.preventDefault();
  clickedLine = line;
  if (box) go(box.id);
  else go(openCard?.line === line ? line.closest('.view').id : card.id);
});

for (const name of ['mouseover', 'focusin']) {
  main.addEventListener(name, ({ target }) => {
    const line = target.closest('.l[data-places]');
    if (line) line.title = cardOf(line)?.querySelector('p').textContent ?? '';
    const box = target.closest('.box > a');
    if (box) box.closest('.flame').querySelector('.readout').textContent = box.title;
  });
}

document.addEventListener('keydown', ({ key }) => {
  if (key !== 'Escape' || !openCard) return;
  const { line } = openCard;
  go(line.closest('.view').id);
  line.querySelector(`a.${main.dataset.heat}`)?.focus();
});

document.querySelector('.heats')?.addEventListener('change', ({ target }) => {
  closeCard();
  all('.card.here').forEach((card) => card.classList.remove('here'));
  chooseHeat(target.value);
});

all('.flame').forEach((flame) => (flame.querySelector('.readout').textContent = flame.querySelector('a').title));
chooseHeat(main.dataset.heat);
addEventListener('hashchange', () => route());
route();
