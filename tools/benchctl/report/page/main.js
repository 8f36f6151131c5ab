// The page: a summary, the notices, and sections that follow the filter.

/** An id, a title, a caption, and a function from results to content or to nothing. */
const sections = [
  ['history', 'History', 'What is slower now comes first.',
   () => historySection(tracked.filter(passesFilters))],
  ['winners', 'Winners', 'The quickest choice for each problem. A time after ~ is rough.',
   winnersSection],
  ['headroom', 'Headroom', 'Ranked by the time that reaching the hardware’s limit would save.',
   headroomSection],
  ['findings', 'Findings', 'What holds each kernel back, gravest first.', findingsSection],
  ['backends', 'Backends', 'Time per call. Each row has its own scale.', backendsSection],
  ['sweeps', 'Sweeps', 'Along each axis, with 95% intervals.', sweepsSection],
  ['variants', 'Variants', 'Speed-up over the first, sampled in turn.', variantsSection],
  ['roofline', 'Roofline', 'Data that stays in a cache can beat the slope.', rooflineSection],
  ['breakdown', 'Breakdown', 'One call, by the GPU’s own timestamps.', breakdownSection],
  ['results', 'Results', 'A heading sorts; a row opens.', resultsSection],
  ['about', 'Runs', '', runsSection],
];

const anything = () => true;
const filters = {words: anything, backend: anything, kind: anything, place: anything};
const passesFilters = r => Object.values(filters).every(test => test(r));
/** A label, a tone, a test, and what it is counted among if that is more than the results. */
const kinds = [
  ['Timed', 'plain', r => r.time_ns],
  ['Failed', 'bad', r => r.status === 'failed'],
  ['Not run', 'plain', r => r.status === 'skipped' || r.status === 'unsupported'],
  ['With warnings', 'warn', r => r.warnings.length > 0],
  ['Regressed', 'bad', r => isRegression(r.step), tracked],
  ['Faster', 'good', r => r.step.verdict === 'faster', tracked],
].filter(([, , test, among = results]) => among.some(test));

const content = h('div');
const links = h('nav');
const tally = h('output.muted');

function render() {
  const shown = results.filter(passesFilters);
  const filled = sections
      .map(([id, title, caption, build]) => ({id, title, caption, body: build(shown)}))
      .filter(section => section.body);
  content.replaceChildren(...filled.map(({id, title, caption, body}) =>
      h('section', {id}, h('header', h('h2', title), h('span.muted', caption)), body)));
  links.replaceChildren(...filled.map(({id, title}) => h('a', {href: `#${id}`}, title)));
  tally.textContent = shown.length < results.length ?
      `${whole(shown.length)} of ${whole(results.length)}` : counted(results.length, 'result');
  releasePlots();
}

function setFilter(name, test) {
  filters[name] = test;
  render();
}

/** Every word must occur, except that one after a minus sign must not. */
function wordFilter(text) {
  const words = text.toLowerCase().split(/\s+/);
  return r => words.every(word =>
      /^-./.test(word) ? !r.words.includes(word.slice(1)) : r.words.includes(word));
}

function toolbar() {
  const choice = (name, all, options) => options.length > 1 &&
      select(all, [[all, anything], ...options], test => setFilter(name, test));
  let typing;
  const oninput = event => {
    clearTimeout(typing);
    typing = setTimeout(() => setFilter('words', wordFilter(event.target.value)), 120);
  };
  return h('div.toolbar', links, tally,
      h('input', {type: 'search', placeholder: 'Filter by words', ariaLabel: 'Filter', oninput}),
      choice('backend', 'All backends', backendsOf(results).map(b => [b, r => r.backend === b])),
      choice('place', 'All devices', places.map(place => [place, r => r.place === place])),
      choice('kind', 'All results', kinds.map(([label, , test]) => [label, test])),
      h('button.theme', {onclick: () => setDark(!isDark()), title: 'Light or dark'}));
}

function masthead() {
  const {run} = newest.file;
  const subject = distinct(results.map(r => r.gpu?.name).filter(Boolean)).join(', ') || run.host;
  document.title = joined('libbench report', subject);
  return h('header.masthead',
      h('div',
          h('p.brand', 'libbench report'),
          h('h1', subject || newest.label),
          h('p.muted', joined(date(run.started), runs.length > 1 && counted(runs.length, 'run'),
              run.versions.driver && `driver ${run.versions.driver}`,
              run.versions.cuda_runtime && `CUDA ${run.versions.cuda_runtime}`,
              ...tagsOf(newest)))),
      h('div.tiles', kinds.map(([label, tone, test, among = results]) =>
          h(`div.tile.${tone}`, h('b', whole(among.filter(test).length)), label))));
}

const isDark = () => document.documentElement.classList.contains('dark');

function setDark(dark) {
  document.documentElement.classList.toggle('dark', dark);
  render();  // plots hold their colours
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.addEventListener('change', () => setDark(prefersDark.matches));
document.body.append(h('main', masthead(), notices(), toolbar(), content));
setDark(prefersDark.matches);
