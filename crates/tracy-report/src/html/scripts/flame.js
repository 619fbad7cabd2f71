// Zooming and searching the flame graphs. The zoomed box is the address's target.
function describeBox(link) {
  const flame = link.closest('.flame');
  const place = link.parentNode.querySelector(':scope > u > *')?.cloneNode(true);
  const found = flame.dataset.found ? `${flame.dataset.found} · ` : '';
  const text = create('span', { textContent: found + link.title });
  flame.querySelector('.readout').replaceChildren(text, ...(place ? [place] : []));
}

const describeZoomed = (flame) => describeBox((all('.zoomed', flame).at(-1) ?? flame).querySelector('a[id]'));

// Marks the boxes that match, and returns their share of this one. What lies inside a match counts once.
function markBoxes(box, text) {
  const name = box.firstChild.title.replace(/: [^:]*$/, '').toLowerCase();
  const isMatch = text !== '' && box.parentNode.matches('.inner') && name.includes(text);
  box.classList.toggle('match', isMatch);
  const children = all(':scope > .inner > .box', box);
  const inner = children.reduce((sum, child) => sum + (markBoxes(child, text) * parseFloat(child.style.width)) / 100, 0);
  return isMatch ? 1 : inner;
}

function searchFlames() {
  const text = (here.settings.get('find') ?? '').trim().toLowerCase();
  for (const flame of all('.flame', here.view)) {
    const share = text || flame.dataset.found ? markBoxes(flame.querySelector('.box'), text) : 0;
    flame.classList.toggle('searched', text !== '');
    flame.dataset.found = text && (share ? `${(100 * share).toFixed(1)}% matches` : 'No box matches');
    describeZoomed(flame);
  }
}

onRoute(() => {
  const search = here.view.querySelector('.flame-search input');
  if (!search) return;
  all('.zoomed').forEach((box) => box.classList.remove('zoomed'));
  for (let box = byId(here.id)?.closest('.box'); box; box = box.parentNode.closest('.box')) box.classList.add('zoomed');
  search.value = here.settings.get('find') ?? '';
  searchFlames();
});

for (const search of all('.flame-search input')) {
  search.addEventListener('input', () => {
    setSettings({ find: search.value });
    searchFlames();
  });
}

for (const flame of all('.flame')) {
  for (const name of ['mouseover', 'focusin']) {
    flame.addEventListener(name, ({ target }) => target.matches('.box > a, .box > a *') && describeBox(target.closest('a')));
  }
  flame.addEventListener('mouseleave', () => describeZoomed(flame));
}

