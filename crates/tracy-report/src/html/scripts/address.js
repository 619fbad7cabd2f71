// Where the reader is lives in the address: `#TARGET?heat=z&sort=-3`. The target is a view, or something in one.
// Each part of the page reads its settings in an `onRoute` hook, and writes them back with `setSettings`.
const main = document.querySelector('main');
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

const routeHooks = [];
const onRoute = (hook) => routeHooks.push(hook);
// A hook may use `here.view`, and may add to the view before `here.target` is looked up.
const here = { id: '', view: null, target: null, settings: new URLSearchParams(), entry: null };
// What each view was last set to, for a link that names the view alone.
const lastSettings = new Map();
// The scroll positions of each entry of the history that was left since the page loaded.
const leftAt = new Map();

// Without scripts, a link can only name its target, so its settings wait in an attribute.
const addressOf = (link) => (link.dataset.query ? `${link.hash.split('?')[0]}?${link.dataset.query}` : link.hash);

const scrollers = () => all('.scroll, .code', here.view);
const scrollPositions = () => [[scrollX, scrollY], ...scrollers().map((box) => [box.scrollLeft, box.scrollTop])];

function restoreScroll([page, ...boxes]) {
  scrollers().forEach((box, position) => box.scrollTo(...(boxes[position] ?? [0, 0])));
  scrollTo(...page);
}

let pendingSave = 0;

function saveAddress() {
  clearTimeout(pendingSave);
  // The history may have moved on, with its event still to come.
  if (history.state?.entry && history.state.entry !== here.entry) return;
  const query = here.settings.toString();
  const hash = `#${here.id}${query && '?'}${query}`;
  const isPlain = !location.hash && hash === `#${main.querySelector('.view').id}`;
  history.replaceState({ entry: here.entry, scroll: scrollPositions() }, '', isPlain ? undefined : hash);
}

// Browsers limit how often the address may change.
function saveSoon() {
  clearTimeout(pendingSave);
  pendingSave = setTimeout(saveAddress, 200);
}

// An empty value takes the setting out.
function setSettings(values, save = saveAddress) {
  for (const [name, value] of Object.entries(values)) {
    if (value === '' || value == null) here.settings.delete(name);
    else here.settings.set(name, value);
  }
  save();
}

function showView(view) {
  const lazy = view.querySelector(':scope.file > noscript');
  if (lazy) view.innerHTML = lazy.textContent;
  all('.shown, .here').forEach((element) => element.classList.remove('shown', 'here'));
  view.classList.add('shown');
  const tab = view.dataset.tab ?? view.id;
  for (const link of all('nav a')) {
    if (link.id === tab || link.hash === `#${tab}`) link.setAttribute('aria-current', 'page');
    else link.removeAttribute('aria-current');
  }
}

// Tables' headings and the timeline's axis stay just below the header.
function measureHeader() {
  const header = document.querySelector('header');
  const height = header && getComputedStyle(header).position === 'sticky' ? header.offsetHeight : 0;
  document.documentElement.style.setProperty('--header', `${height}px`);
}

function route(hash = location.hash) {
  clearTimeout(pendingSave);
  if (here.view) leftAt.set(here.entry, scrollPositions());
  const [id, query] = hash.slice(1).split('?');
  const named = byId(id.split('-')[0]);
  const view = named?.matches('.view') ? named : main.querySelector('.view');
  const isCurrent = hash === location.hash;
  const isFresh = !isCurrent || !history.state?.entry;
  const isNewView = view !== here.view;
  const given = new URLSearchParams(query);
  const keepsSettings = isFresh && [...given.keys()].every((name) => name === 'heat');
  const settings = new URLSearchParams(keepsSettings ? (lastSettings.get(view) ?? '') : given);
  if (keepsSettings) settings.delete('heat');
  if (given.has('heat')) settings.set('heat', given.get('heat'));
  lastSettings.set(view, settings);
  Object.assign(here, { id: id || view.id, view, settings, entry: isFresh ? `${Math.random()}` : history.state.entry });

  showView(view);
  routeHooks.forEach((hook) => hook({ isFresh }));
  measureHeader();
  const target = byId(here.id) ?? view;
  if (target !== view) target.classList.add('here');
  const saved = !isFresh && (leftAt.get(here.entry) ?? history.state.scroll);
  if (saved) restoreScroll(saved);
  else if (target.matches('.occurrence')) target.scrollIntoView();
  else if (target !== view) target.scrollIntoView({ block: isNewView || target.matches('.l') ? 'center' : 'nearest' });
  else if (isNewView) scrollTo(0, 0);
  // So that the Tab key carries on from here.
  const focused = (target === view && view.querySelector('[role=application]')) || target;
  if (!focused.matches('a, [tabindex]')) focused.tabIndex = -1;
  if (hash) focused.focus({ preventScroll: true });
  if (isCurrent) saveAddress();
}

// Unlike following the link, this does not make the browser jump to where the target was before.
function go(hash) {
  saveAddress();
  const isHere = hash === location.hash || hash === `#${here.id}`;
  history[isHere ? 'replaceState' : 'pushState'](null, '', hash);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

const opensElsewhere = (event) => event.ctrlKey || event.metaKey || event.shiftKey;

for (const name of ['click', 'auxclick', 'contextmenu']) {
  document.addEventListener(name, (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (!link || event.defaultPrevented) return;
    // For a new tab, or for a copy, the link itself must have its settings.
    if (name !== 'click' || opensElsewhere(event)) return link.setAttribute('href', addressOf(link));
    event.preventDefault();
    go(addressOf(link));
  });
}

// The browser would restore the position before the view that it belongs to is shown.
history.scrollRestoration = 'manual';
addEventListener('hashchange', () => route());
// Between two entries with one address, the browser reports no change of it.
addEventListener('popstate', () => setTimeout(() => history.state?.entry !== here.entry && route()));
addEventListener('scroll', saveSoon, { capture: true, passive: true });
addEventListener('beforeunload', saveAddress);
addEventListener('resize', measureHeader);

