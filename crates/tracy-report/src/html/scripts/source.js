// The kind of heat, and the card that opens under a line of source.
const heats = document.querySelector('.heats');
const usualHeat = main.dataset.heat;

function chooseHeat(kind) {
  const inputs = all('.heats input');
  if (inputs.some((input) => input.value === kind)) main.dataset.heat = kind;
  inputs.forEach((input) => (input.checked = input.value === main.dataset.heat));
  setSettings({ heat: main.dataset.heat === usualHeat ? '' : main.dataset.heat }, () => {});
}

// A line names its hot places as a letter for the kind of heat and a number, such as `z3`.
const placesOf = (line) => line?.dataset.places?.split(' ') ?? [];
const numberOf = (line) => line.querySelector('i').textContent;

function cardOf(line) {
  const place = placesOf(line).find((place) => place[0] === main.dataset.heat);
  return place && byId(`${line.closest('.view').id}-p${place.slice(1)}`);
}

let openCard = null;
const closeButton = create('button', { className: 'close', textContent: '×', ariaLabel: 'Close' });

function putCardBack() {
  openCard?.list.append(openCard.card);
  closeButton.remove();
  openCard = null;
}

// A block's card opens under the line that was clicked, which the setting `at` holds.
function showCard(card) {
  chooseHeat(card.dataset.kind);
  const isClicked = (line) => numberOf(line) === here.settings.get('at') && cardOf(line) === card;
  const line = all('.l[data-places]', here.view).find(isClicked) ?? byId(`${here.view.id}-${card.dataset.line}`);
  if (!line) return;
  openCard = { card, line, list: card.parentNode };
  card.prepend(closeButton);
  line.after(card);
}

function closeCard() {
  const { card } = openCard;
  go(`#${here.view.id}`);
  here.view.querySelector(`.l a[href="#${card.id}"]`)?.focus({ preventScroll: true });
}

onRoute(({ isFresh }) => {
  putCardBack();
  const asked = here.settings.get('heat');
  chooseHeat(asked ?? (isFresh ? main.dataset.heat : usualHeat));
  heats?.classList.toggle('idle', !here.view.matches('.file, #overview'));
  const target = byId(here.id);
  if (target?.matches('.card')) showCard(target);
  else here.settings.delete('at');
  const lacksHeat = target?.matches('.l') && !cardOf(target) && placesOf(target).length;
  if (isFresh && lacksHeat && asked !== main.dataset.heat) chooseHeat(placesOf(target)[0][0]);
  fitTables();
});

main.addEventListener('click', (event) => {
  if (event.target === closeButton) return closeCard();
  const line = event.target.closest('.l');
  const card = cardOf(line);
  if (!card || opensElsewhere(event) || !getSelection().isCollapsed) return;
  event.preventDefault();
  if (openCard?.line === line) closeCard();
  else go(`#${card.id}?at=${numberOf(line)}`);
});

for (const name of ['mouseover', 'focusin']) {
  main.addEventListener(name, ({ target }) => {
    const line = target.closest('.l[data-places]');
    if (line) line.title = cardOf(line)?.querySelector('p').textContent ?? '';
  });
}

document.addEventListener('keydown', ({ key }) => key === 'Escape' && openCard && closeCard());

heats?.addEventListener('change', ({ target }) => {
  putCardBack();
  // A card would bring its own heat back.
  if (byId(here.id)?.matches('.card')) {
    byId(here.id).classList.remove('here');
    here.id = here.view.id;
    here.settings.delete('at');
  }
  chooseHeat(target.value);
  fitTables();
  saveAddress();
});

