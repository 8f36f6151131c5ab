// The embedded runs, oldest first, and each result as it was last measured.

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

const distinct = values => [...new Set(values)];
const largest = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const byText = new Intl.Collator('en', {numeric: true}).compare;

const runs = JSON.parse(document.getElementById('runs').textContent);
const newest = runs.at(-1);
const baseName = run => run.name.replace(/.*\/|\.json(\.gz)?$/g, '');
for (const alike of groupBy(runs, baseName)) {
  for (const run of alike) run.label = alike.length > 1 ? run.name : baseName(run);
}
const tagsOf = run => Object.entries(run.file.run.tags).map(tag => tag.join('='));
const runText = run => run.label + (tagsOf(run).length > 0 ? ` (${tagsOf(run).join(', ')})` : '');

/** The results, and the winning time of each race, which only the history shows. */
const tracked = [...runs].reverse().flatMap(run => run.file.results.map((result, i) => {
  const gpu = run.file.devices.find(device => device.id === result.device);
  const axes = Object.entries(result.axes);
  const history = run.histories[i];
  return {
    ...result, run, gpu, axes, history,
    step: history.standing,
    place: gpu ? `${gpu.name} #${gpu.id}` : '',
    words: [result.id, axesText(axes), gpu?.name, result.status, result.message,
            result.race?.outcome, ...[...result.warnings, ...result.findings].map(({code}) => code)]
        .join(' ').toLowerCase(),
  };
}));
const results = tracked.filter(r => !r.history.winning_time);
const resultsByRun = new Map(groupBy(results, r => runs.indexOf(r.run))
    .map(group => [group[0].run, new Map(group.map(r => [r.id, r]))]));

const isRough = result => result.race?.outcome === 'beaten';
const timeText = result =>
    result.time_ns && (isRough(result) ? '~' : '') + time(result.time_ns.estimate);

const places = distinct(results.map(r => r.place).filter(Boolean));
const builtInBackends = ['cold', 'hot', 'cupti', 'graph', 'cpu'];
const backends = distinct([...builtInBackends, ...results.map(r => r.backend)]);
const backendsOf = some => backends.filter(name => some.some(r => r.backend === name));

const paletteSize = 8;
const color = index => `var(--series-${index % paletteSize})`;
const backendColor = name => color(backends.indexOf(name));

const axisOf = (result, name) => result.axes.find(([axis]) => axis === name)?.[1];
const axesBut = (result, ...names) => result.axes.filter(([name]) => !names.includes(name));
const placeText = result => places.length > 1 ? result.place : '';
const caseText = result => `${result.benchmark}  ${axesText(result.axes)}`.trim();
const joined = (...parts) => parts.filter(Boolean).join(' · ');
const subtitleOf = result => joined(axesText(result.axes), result.backend, placeText(result));

const isRegression = step => step.verdict === 'slower' || step.verdict === 'lost';
const hasHistory = ({history}) => history.points.length > 1 || history.steps.length > 0;

const throughputs = [
  {key: 'bytes_per_s', label: 'Bandwidth', unit: 'B/s'},
  {key: 'flops_per_s', label: 'Arithmetic', unit: 'FLOP/s'},
  {key: 'items_per_s', label: 'Items', unit: ' items/s'},
];
const throughputText = (value, {unit}, trim) => rate(value, unit, trim).replace('  ', ' ');

/** The rates that a result has. Arithmetic leads once there is an operation for every byte. */
function throughputsOf({rates}) {
  const [bandwidth, arithmetic, items] = throughputs;
  const ordered = rates.flops_per_byte >= 1 ? [arithmetic, bandwidth, items] : throughputs;
  return ordered.filter(kind => rates[kind.key] != null);
}
