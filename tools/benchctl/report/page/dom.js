// Elements are built here and nowhere else. A string child becomes a text node: never markup.

/** `h('div.card.wide', {title}, ...children)`. Properties are optional; empty children vanish. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const {style, ...properties} = children.shift();
    Object.assign(element, properties);
    for (const [name, value] of Object.entries(style ?? {})) element.style.setProperty(name, value);
  }
  element.append(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

/** `options` are [label, value] pairs; `chosen` is called with a value. */
function select(label, options, chosen) {
  return h('select',
      {ariaLabel: label, onchange: event => chosen(options[event.target.selectedIndex][1])},
      options.map(([text]) => h('option', text)));
}

/** Appends `step` items to `container` and returns a button for the next: pages stay small. */
function paged(container, items, step, render) {
  let shown = 0;
  const button = h('button.more', {onclick: extend});
  function extend() {
    const until = Math.min(items.length, Math.max(step, Math.min(2 * shown, shown + 10 * step)));
    container.append(...items.slice(shown, until).flatMap(item => render(item)));
    shown = until;
    button.textContent = `Show more (${whole(items.length - shown)} left)`;
    button.hidden = shown === items.length;
  }
  extend();
  return button;
}

/** A heading is text or an element; those from `firstFigure` on are aligned right. */
function table(headings, items, cells, {step = 12, firstFigure = 1} = {}) {
  const row = (tag, list) =>
      h('tr', list.map((cell, i) => h(i < firstFigure ? tag : `${tag}.figure`, cell)));
  const body = h('tbody');
  const more = paged(body, items, step, item => row('td', cells(item)));
  return h('div.scroll', h('table', headings && h('thead', row('th', headings)), body), more);
}

/** Labelled values, less those that are unknown. */
function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return known.length > 0 &&
      h('dl', known.map(([label, value]) => [h('dt', label), h('dd', value)]));
}

function card(title, subtitle, ...content) {
  return h('article.card', h('header', h('h3', title), h('span.muted', subtitle)), content);
}

/** Nothing if there are no items. */
function cards(items, render) {
  const grid = h('div.cards');
  return items.length > 0 && [grid, paged(grid, items, 6, render)];
}

/** A <details> whose content is built when it is first opened. */
function disclosure(summary, build) {
  const details = h('details', h('summary', summary));
  details.addEventListener('toggle', () => details.append(build()), {once: true});
  return details;
}

/** `tone` is bad, warn, good or plain. */
const badge = (tone, text, title = '') => h(`span.badge.${tone}`, {title}, text);
