// Each result from run to run. A step is a change that `benchctl history` finds or, for a result
// with few times, its comparison with the run before.

const verdictTones = {slower: 'bad', lost: 'bad', faster: 'good'};

function stepText({ratio, verdict, until, coincides}) {
  if (!ratio) return verdict === 'lost' ? 'had a time, and now has none' : '';
  return joined(`${withInterval(ratio, change)}, ${verdict ?? 'by another method'}`,
      until != null && `a drift until ${runs[until].label}`, coincides);
}

function stepBadge(step) {
  const {ratio, verdict} = step;
  const text = [ratio && change(ratio.estimate), verdict ?? (ratio && 'other method')];
  return (ratio || verdict === 'lost') &&
      badge(verdictTones[verdict] ?? 'plain', text.filter(Boolean).join(' '), stepText(step));
}

/** The run in which a step happened, or those over which it did. */
const stepPlace = ({run, until}) => until == null ? `in ${runText(runs[run])}` :
    `drifting from ${runText(runs[run])} to ${runs[until].label}`;

const stepCause = ({coincides}) => coincides && [' ', badge('warn', coincides)];

function historyPlot({history, backend}) {
  const stepsByRun = new Map(history.steps.map(step => [step.run, step]));
  const points = history.points.map(([x, estimate, ci_low, ci_high]) => {
    const step = stepsByRun.get(x) ?? {};
    return {x, estimate, ci_low, ci_high, note: stepText(step), flag: verdictTones[step.verdict]};
  });
  const fit = history.fit.map(([x, estimate]) => ({x, estimate, note: 'fitted'}));
  const [first, last] = [points[0].x, points.at(-1).x];
  const stride = Math.ceil((last - first + 1) / 8);
  const ticks = [...runs.keys()].filter(i => i >= first && i <= last && (last - i) % stride === 0);
  return plot({title: 'Run', ticks, format: i => runs[i].label},
      {title: 'Time', format: time, margin: 0.02},
      [{color: backendColor(backend), line: fit.length === 0, points, crowded: fit.length > 0},
       ...fit.length > 0 ? [{color: 'var(--text)', guide: true, points: fit}] : []]);
}

function historyView(result) {
  const steps = result.history.steps.filter(step => verdictTones[step.verdict]).reverse();
  return [
    historyPlot(result),
    h('p.steps', steps.map(step =>
        h('span', stepBadge(step), ` ${stepPlace(step)}`, stepCause(step)))),
  ];
}

/** What is slower now comes first, the worst at the top; then past regressions, then gains. */
function historySection(shown) {
  const rank = ({step, history: {steps}}) => [
    isRegression(step), steps.some(isRegression), steps.some(s => s.verdict === 'faster'), true,
  ].indexOf(true);
  const ratio = result => result.step.ratio?.estimate ?? 1;
  const ranked = shown.filter(hasHistory).sort((a, b) => rank(a) - rank(b) || ratio(b) - ratio(a));
  return cards(ranked, r => card(r.benchmark, subtitleOf(r), historyView(r)));
}

/** The first thing on the page. */
function slowerNotice() {
  const slower = tracked.filter(r => r.step.verdict === 'slower')
      .sort((a, b) => b.step.ratio.estimate - a.step.ratio.estimate);
  const row = ({step, ...result}) => [
    caseName(result), backendTag(result.backend),
    [runText(runs[step.run]), step.until != null && ', by drift', stepCause(step)],
    time(step.before_ns), time(step.before_ns * step.ratio.estimate),
    badge('bad', change(step.ratio.estimate)),
  ];
  const headline = slower.length === 1 ? '1 result is slower now than it was' :
      `${whole(slower.length)} results are slower now than they were`;
  return slower.length > 0 && h('details', {id: 'slower', open: true},
      h('summary', notice('bad', 'regressed', h('b', headline))),
      table(['Case', 'Backend', 'Since', 'Was', 'Now', 'Change'], slower, row, {firstFigure: 3}));
}
