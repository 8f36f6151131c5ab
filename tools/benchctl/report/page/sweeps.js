// Time, and one other quantity, along each axis of each benchmark.

const timeQuantity = {title: 'Time', format: time, of: result => result.time_ns};

/** The rates, metrics and counters that some of these results have. */
function quantitiesOf(group) {
  const rates = distinct([...group].reverse().flatMap(throughputsOf)).map(kind => ({
    title: kind.label,
    format: (value, trim) => throughputText(value, kind, trim),
    of: result => rateFigure(result, kind.key),
  }));
  const figuresOf = result => [...result.metrics, ...result.counters].filter(m => m.value != null);
  const named = groupBy(group.flatMap(figuresOf), m => m.name).map(([{name, unit}]) => ({
    title: name,
    format: value => figureText(value, unit),
    of: result => figuresOf(result).filter(m => m.name === name).map(m => ({estimate: m.value}))[0],
  }));
  const ofLimit = {title: 'Of limit', format: (value, trim) => percent(value, trim ? 0 : 1),
                   of: result => result.limit && {estimate: result.limit.share}};
  return [...rates, ofLimit, ...named].filter(quantity => group.some(quantity.of));
}

/**
 * Numbers keep their spacing, which is logarithmic for powers of two. Text is evenly spaced,
 * and there each series stands a little `aside` from the others.
 */
function sweepAxis(name, values) {
  if (values.some(value => typeof value !== 'number')) {
    return {title: name, ticks: [...values.keys()], format: i => String(values[Math.round(i)]),
            position: (value, aside) => values.indexOf(value) + aside};
  }
  const ticks = [...values].sort((a, b) => a - b);
  const log = ticks[0] > 0 &&
      (ticks.every(value => Number.isInteger(Math.log2(value))) || ticks.at(-1) > 100 * ticks[0]);
  // The values themselves are the ticks, unless they are uneven enough for labels to collide.
  const spaced = log ? ticks.map(Math.log) : ticks;
  const gaps = spaced.slice(1).map((value, i) => value - spaced[i]);
  const even = largest(gaps) < 4 * smallest(gaps) || ticks.length < 2;
  return {title: name, ticks: even ? ticks : null, log, numeric: true, format: axisValue,
          position: value => value};
}

function sweepPlot(x, quantity, lines) {
  const series = lines.map(({members, ...line}, i) => ({
    ...line,
    line: x.numeric,
    points: members.filter(quantity.of).map(r => ({
      ...quantity.of(r),
      x: x.position(axisOf(r, x.title), 0.08 * (i - (lines.length - 1) / 2)),
      note: r.warnings.map(warning => warning.code).join(', '),
    })).sort((a, b) => a.x - b.x),
  })).filter(one => one.points.length > 0);
  const heights = series.flatMap(one => one.points.map(point => point.estimate));
  if (heights.length === 0) return h('p.muted', `${quantity.title} is not known here.`);
  const [low, high] = [smallest(heights), largest(heights)];
  const log = quantity === timeQuantity && high > (x.log ? 10 : 100) * low;
  return plot(x, {...quantity, log, zero: true}, series);
}

/**
 * What tells apart results at one value of `axis`, each as a function that gives a label. An axis
 * that is zipped with this one tells nothing apart.
 */
function distinctions(group, axis) {
  const columns = groupBy(group, r => axisOf(r, axis));
  const names = distinct(group.flatMap(r => axesBut(r, axis).map(([name]) => name)));
  const labellers = [
    ...names.map(name => r => axesText(r.axes.filter(([other]) => other === name))),
    r => r.place,
    r => r.backend,
  ];
  return labellers.filter(label => columns.some(column => distinct(column.map(label)).length > 1));
}

function sweepCard({group, axis}) {
  const labelBy = labellers => result => joined(...labellers.map(label => label(result)));
  // What does not fit the palette is chosen from a list instead.
  const drawn = distinctions(group, axis);
  const listed = [];
  while (groupBy(group, labelBy(drawn)).length > paletteSize) listed.push(drawn.shift());
  const slices = groupBy(group, labelBy(listed));
  const quantities = quantitiesOf(group);

  let [slice, quantity] = [slices[0], quantities[0]];
  const plots = h('div.plots');
  function show() {
    const x = sweepAxis(axis, distinct(slice.map(r => axisOf(r, axis))));
    const sets = groupBy(slice, labelBy(drawn));
    const byBackend = backendsOf(slice).length === sets.length;
    const lines = sets.map((members, i) => ({
      members,
      label: labelBy(drawn)(members[0]) || members[0].backend,
      color: byBackend ? backendColor(members[0].backend) : color(i),
    }));
    plots.replaceChildren(
        ...[timeQuantity, quantity].filter(Boolean).map(q => sweepPlot(x, q, lines)));
    releasePlots();
  }
  show();

  const controls = h('span.controls',
      slices.length > 1 && select('Other axes', slices.map(s => [labelBy(listed)(s[0]), s]),
          chosen => { slice = chosen; show(); }),
      quantities.length > 1 && select('Quantity', quantities.map(q => [q.title, q]),
          chosen => { quantity = chosen; show(); }));
  const view = card(group[0].benchmark, [`along ${axis}`, controls], plots);
  view.classList.toggle('wide', quantities.length > 0);
  return view;
}

function sweepsSection(shown) {
  const timed = shown.filter(r => r.time_ns && !isRough(r));
  const sweeps = groupBy(timed, r => r.benchmark).flatMap(all =>
      distinct(all.flatMap(r => r.axes.map(([name]) => name)))
          .map(axis => ({axis, group: all.filter(r => axisOf(r, axis) !== undefined)}))
          .filter(({axis, group}) => distinct(group.map(r => axisOf(r, axis))).length > 1)
          .filter(({axis, group}) => axis !== 'variant' || !group.some(r => r.speedup || r.race)));
  return cards(sweeps, sweepCard);
}
