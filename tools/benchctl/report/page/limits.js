// How far results are from the hardware's limits, and why: the headroom, findings and the roofline.

/** Rough times are left out. */
const limitOf = result => isRough(result) ? null : result.limit;
const kindOf = result => (result.work.arithmetic ?? 'fp32').toUpperCase();
const boundText = result =>
    result.limit.by === 'compute' ? `${kindOf(result)} compute` : result.limit.by;
const savingOf = result => Math.max(0, result.time_ns.estimate - result.limit.time_ns);

const findingBadges = result =>
    distinct(result.findings.map(finding => finding.code)).map(code => badge('plain', code));

function headroomSection(shown) {
  const ranked = shown.filter(limitOf).sort((a, b) => savingOf(b) - savingOf(a));
  const row = result => [
    [caseName(result), findingBadges(result)],
    backendTag(result.backend),
    boundText(result),
    bar({estimate: result.limit.share}, 1, backendColor(result.backend)),
    result.limit.share > 1.15 ?
        badge('warn', percent(result.limit.share),
            'Check the declared work, and that s.flops names its kind.') :
        percent(result.limit.share),
    timeText(result),
    time(result.limit.time_ns),
    h('b', savingOf(result) > 0 ? time(savingOf(result)) : 'nothing'),
  ];
  return ranked.length > 0 && h('div.card',
      table(['Case', 'Backend', 'Set by', '', 'Of limit', 'Time', 'Limit', 'Could save'], ranked,
          row, {step: 8, firstFigure: 4}));
}

const findingsView = result => result.findings.length > 0 &&
    h('div.findings', result.findings.map(({code, kernel, evidence, remedy}) => h('div',
        h('header', badge('warn', code), kernel && kernelName(kernel)),
        h('p', `${evidence.charAt(0).toUpperCase()}${evidence.slice(1)}.`),
        h('p.muted', remedy))));

function findingsSection(shown) {
  const atStake = result => result.findings[0].severity * result.time_ns.estimate;
  const explained = shown.filter(r => r.time_ns && r.findings.length > 0);
  return cards(explained.sort((a, b) => atStake(b) - atStake(a)), result => card(result.benchmark,
      joined(subtitleOf(result), result.limit && `${percent(result.limit.share, 0)} of the limit`),
      findingsView(result)));
}

/** The peak that a result was held against. A file without limits has only the rated FP32 one. */
function arithmeticPeak(result) {
  if (result.limit?.compute_ns > 0) return 1e9 * result.work.flops / result.limit.compute_ns;
  return kindOf(result) === 'FP32' ? result.gpu?.peak_fp32_flops_per_s ?? 0 : 0;
}

/** A roof for each kind of arithmetic that these results use, the highest first. */
function roofs(group) {
  const bandwidth = largest(group.map(r => r.settings.peaks.memory ?? r.gpu?.peak_bytes_per_s ?? 0));
  const peaks = groupBy(group, kindOf)
      .map(alike => ({kind: kindOf(alike[0]), peak: largest(alike.map(arithmeticPeak))}))
      .filter(({peak}) => peak > 0 && bandwidth > 0)
      .sort((a, b) => b.peak - a.peak);
  const covered =
      [...peaks.map(({peak}) => peak / bandwidth), ...group.map(r => r.rates.flops_per_byte)];
  return groupBy(peaks, ({peak}) => rate(peak, 'FLOP/s')).map(level => {
    const [{peak}] = level;
    const tag = `${level.map(({kind}) => kind).join(', ')}: ${rate(peak, 'FLOP/s')}`;
    const [left, ridge, right] = [smallest(covered) / 2, peak / bandwidth, largest(covered) * 2];
    return {
      bandwidth,
      color: 'var(--muted)',
      guide: true,
      points: [
        {x: left, estimate: left * bandwidth, note: 'memory'},
        {x: ridge, estimate: peak, note: tag, tag},
        {x: right, estimate: peak, note: tag},
      ],
    };
  });
}

/** Names a result by only what tells it from the others. */
function distinguisher(group) {
  const benchmarks = new Map(groupBy(group, r => r.benchmark).map(alike => {
    const names = distinct(alike.flatMap(r => r.axes.map(([name]) => name)));
    return [alike[0].benchmark,
            names.filter(name => distinct(alike.map(r => axisOf(r, name))).length > 1)];
  }));
  return result => {
    const axes = result.axes.filter(([name]) => benchmarks.get(result.benchmark).includes(name));
    const named = benchmarks.size > 1 || axes.length === 0;
    return `${named ? result.benchmark : ''} ${axesText(axes)}`.trim();
  };
}

function rooflineCard(group) {
  const cases = groupBy(group, caseText);
  const tagged = new Set(cases.length <= 16 ? cases.map(([first]) => first) : []);
  const nameOf = distinguisher(group);
  const series = backendsOf(group).map(backend => ({
    label: backend,
    color: backendColor(backend),
    points: group.filter(r => r.backend === backend).map(r => ({
      ...rateFigure(r, 'flops_per_s'),
      x: r.rates.flops_per_byte,
      note: joined(caseText(r), r.limit && `${percent(r.limit.share)} of the limit`),
      tag: tagged.has(r) && nameOf(r),
    })),
  }));
  const above = roofs(group);
  return card(group[0].gpu?.name ?? 'Host',
      above.length > 0 ? `the slope is ${rate(above[0].bandwidth, 'B/s')}` : 'peaks unknown', plot(
      {title: 'FLOP per byte', format: brief, log: true},
      {title: 'Arithmetic', format: (value, trim) => rate(value, 'FLOP/s', trim), log: true},
      [...series, ...above]));
}

function rooflineSection(shown) {
  const known =
      shown.filter(r => !isRough(r) && r.rates.flops_per_byte > 0 && r.rates.flops_per_s > 0);
  return cards(groupBy(known, r => r.gpu?.name), rooflineCard);
}
