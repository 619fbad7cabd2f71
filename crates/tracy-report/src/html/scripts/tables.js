// Only a page of rows is in the document at a time, which keeps thousands of them quick to sort.
class Table {
  constructor(root) {
    this.root = root;
    this.body = root.querySelector('tbody');
    this.rows = [...this.body.rows].map((element) => ({ element }));
    this.headings = all('th', root);
    this.search = root.querySelector('input');
    this.level = root.querySelector('select');
    this.more = root.querySelector('.more');
    this.page = Number(root.dataset.page);
    const sorted = this.headings.find((heading) => heading.ariaSort);
    this.givenSort = sorted ? this.sortSetting(sorted, sorted.ariaSort === 'descending') : '';
    // A view's further tables have a number after their settings' names.
    this.suffix = all('.sortable', root.closest('.view')).indexOf(root) || '';

    this.search.addEventListener('input', () => this.change({ search: this.search.value, rows: '' }));
    this.level?.addEventListener('change', () => this.change({ level: this.level.value, rows: '' }));
    this.more.addEventListener('click', () => this.showMore());
    for (const heading of this.headings) heading.addEventListener('click', () => this.sortBy(heading));
    root.querySelector('.tools').hidden = this.rows.length <= 5;
    this.body.replaceChildren(...this.rows.slice(0, this.page).map((row) => row.element));
  }

  setting(name) {
    return here.settings.get(name + this.suffix) ?? '';
  }

  change(values) {
    setSettings(Object.fromEntries(Object.entries(values).map(([name, value]) => [name + this.suffix, value])));
    this.draw();
    fitTables();
  }

  // The column, counted from 1, and negative if it descends.
  sortSetting(heading, descends) {
    return `${descends ? '-' : ''}${heading.cellIndex + 1}`;
  }

  sortBy(heading) {
    const descends = heading.ariaSort ? heading.ariaSort === 'ascending' : heading.matches('.n');
    this.change({ sort: this.sortSetting(heading, descends), rows: '' });
  }

  showMore() {
    const count = this.body.rows.length;
    const position = scrollY;
    this.change({ rows: count + Math.max(this.page, 200) });
    scrollTo(scrollX, position);
    // A hidden button cannot keep the focus, so the first new row takes it.
    const row = this.more.hidden && this.body.rows[count];
    if (!row) return;
    row.tabIndex = -1;
    row.focus({ preventScroll: true });
  }

  sorted() {
    const setting = Number(this.setting('sort') || this.givenSort);
    const heading = this.headings[Math.abs(setting) - 1];
    this.headings.forEach((other) => other.removeAttribute('aria-sort'));
    heading?.setAttribute('aria-sort', setting < 0 ? 'descending' : 'ascending');
    if (!heading || !this.setting('sort')) return this.rows;
    for (const row of this.rows) {
      const cell = row.element.cells[heading.cellIndex];
      row.key = heading.matches('.n') ? Number(cell.dataset.v) : cell.textContent.toLowerCase();
    }
    return this.rows.toSorted((a, b) => Math.sign(setting) * ((a.key > b.key) - (a.key < b.key)));
  }

  draw() {
    if (this.search.value !== this.setting('search')) this.search.value = this.setting('search');
    if (this.level) this.level.value = this.setting('level');
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const level = Number(this.setting('level'));
    // Titles hold the whole path and the function's name.
    const read = (cell) => [cell.textContent, ...all('[title]', cell).map((part) => part.title)].join(' ');
    const text = (row) => (row.text ??= all('td:not(.n), .severity', row.element).map(read).join(' ').toLowerCase());
    const isTarget = (row) => row.element.id === here.id;
    const matches = (row) => !(row.element.dataset.level < level) && words.every((word) => text(row).includes(word));
    const found = this.sorted().filter((row) => isTarget(row) || matches(row));
    const limit = Number(this.setting('rows')) || this.page;
    const shown = found.filter((row, position) => position < limit || isTarget(row));
    shown.forEach((row) => row.element.classList.toggle('here', isTarget(row)));
    this.body.replaceChildren(...shown.map((row) => row.element));
    this.more.hidden = shown.length === found.length;
    const [some, every] = [shown, found].map((rows) => rows.length.toLocaleString('en'));
    const status = some === every ? every : `${some} of ${every}`;
    this.root.querySelector('[role=status]').textContent = words.length || level ? `${status} found` : status;
  }
}

const tables = all('.sortable').map((root) => new Table(root));

// A heading can stay in view while the page scrolls only if its table does not scroll sideways. One that must
// gets a box of the window's height, in which its heading stays.
function fitTables() {
  const boxes = all('.scroll', here.view).filter((box) => box.offsetWidth);
  const fits = boxes.map((box) => box.firstElementChild.offsetWidth <= box.clientWidth + 1);
  boxes.forEach((box, position) => box.classList.toggle('wide', !fits[position]));
}

onRoute(() => {
  tables.forEach((table) => here.view.contains(table.root) && table.draw());
  fitTables();
});
addEventListener('resize', fitTables);
addEventListener('toggle', fitTables, true);

