// Results set beside each other: backends and variants.

function backendsSection(shown) {
  const cases = groupBy(shown, r => [r.benchmark, r.axes, r.place]).filter(g => g.length > 1);
  if (cases.length === 0) return null;
  const columns = backendsOf(cases.flat());
  const cell = (result, full) => result?.time_ns ?
      h('div.meter', {title: withInterval(result.time_ns, time)},
          h('span', warningMark(result), timeText(result)),
          bar(result.time_ns, full, backendColor(result.backend))) :
      result && statusBadge(result);
  const row = group => {
    const full = largest(group.filter(r => r.time_ns).map(r => upperEnd(r.time_ns)));
    return [caseName(group[0]), ...columns.map(b => cell(group.find(r => r.backend === b), full))];
  };
  return h('div.card.matrix',
      table(['Case', ...columns.map(backendTag)], cases, row, {firstFigure: Infinity}));
}

function variantCard(group) {
  const {baseline} = group.find(r => r.speedup).speedup;
  const speedupOf = r =>
      r.speedup ?? (r.time_ns && axisOf(r, 'variant') === baseline ? {estimate: 1} : null);
  const full = largest([1, ...group.map(speedupOf).filter(Boolean).map(upperEnd)]);
  const row = result => {
    const speedup = speedupOf(result);
    const tone = !hasInterval(speedup) ? 'plain' :
        speedup.ci_low > 1 ? 'good' : speedup.ci_high < 1 ? 'bad' : 'plain';
    return [
      [h('b', axisOf(result, 'variant')), ' ', warningMark(result)],
      speedup && bar(speedup, full, backendColor(result.backend), 1),
      speedup ? badge(tone, times(speedup.estimate)) : statusBadge(result),
      h('span.muted', span(speedup, times)),
      time(result.time_ns?.estimate),
    ];
  };
  const [first] = group;
  return card(first.benchmark, subtitleOf({...first, axes: axesBut(first, 'variant')}),
      table(['Variant', '', 'Speed-up', '95% interval', 'Time'], group, row, {firstFigure: 2}));
}

function variantsSection(shown) {
  const groups = groupBy(shown, r => [r.benchmark, axesBut(r, 'variant'), r.backend, r.place]);
  return cards(groups.filter(group => group.some(r => r.speedup) && !group.some(r => r.race)),
      variantCard);
}

/** A rate's interval follows from that of the time. */
function rateFigure(result, key) {
  const estimate = result.rates[key];
  if (estimate == null) return null;
  const t = result.time_ns;
  if (!hasInterval(t) || t.ci_low <= 0) return {estimate};
  return {estimate, ci_low: estimate * t.estimate / t.ci_high,
          ci_high: estimate * t.estimate / t.ci_low};
}
